trial_dependencies = [host_test_dependencies, reference_dep, dependency('jansson')]
trial_dep = declare_dependency(
  link_with: static_library('trial', 'trial.c', dependencies: trial_dependencies),
  dependencies: trial_dependencies,
)

foreach name : ['advice', 'programs', 'indexing']
  test(
    'conv/' + name,
    executable(name, name + '.c', dependencies: trial_dep),
    env: test_environment,
    suite: 'host',
    timeout: 300,
  )
endforeach

few_rows = executable('few_rows', 'few_rows.c', dependencies: trial_dep)
foreach arch, rest : {'sm_90': [], 'gfx942': ['cores'], 'gfx1100': ['cores']}
  test('conv/few_rows_' + arch, few_rows, args: ['cpu:' + arch] + rest, env: test_environment, suite: 'host', timeout: 300)
endforeach

blas_calls = executable('blas_calls', 'blas_calls.c', dependencies: [trial_dep, blas_double_dep])
blas_handles = executable('blas_handles', 'blas_handles.c', dependencies: [trial_dep, blas_double_dep])
foreach name, run : {
  'rocblas_calls': [blas_calls, 'cpu:gfx942', true],
  'rocblas_handles': [blas_handles, 'hip:1', has_hip_headers],
  'cublas_calls': [blas_calls, 'cpu:sm_90', has_cublas_header],
  'cublas_handles': [blas_handles, 'cuda:1', has_cublas_header and has_cuda_headers],
}
  if run[2]
    test('conv/' + name, run[0], args: run[1], depends: doubles, env: test_environment, suite: 'host', timeout: 300)
  endif
endforeach
if has_hip_headers
  blas_turns = executable('blas_turns', 'blas_turns.c', dependencies: [host_test_dependencies, blas_double_dep])
  test('conv/rocblas_turns', blas_turns, depends: doubles, env: test_environment, suite: 'host')
endif
