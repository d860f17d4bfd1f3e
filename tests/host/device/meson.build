test(
  'device/open',
  executable('open', 'open.c', dependencies: host_test_dependencies),
  env: test_environment,
  suite: 'host',
)

# These need the doubles, and so a vendor's headers.
double_dependencies = host_test_dependencies + [machine_dep]
test_gpu = executable('gpu', 'gpu.c', dependencies: double_dependencies)
foreach vendor, found : {'hip': has_hip_headers, 'cuda': has_cuda_headers}
  if found
    probe = executable(f'@vendor@_probe', f'@vendor@_probe.c', dependencies: double_dependencies)
    test(f'device/@vendor@', test_gpu, args: vendor, depends: doubles, env: test_environment, suite: 'host')
    test(f'device/@vendor@_probe', probe, depends: doubles, env: test_environment, suite: 'host')
  endif
endforeach
if has_hip_headers
  test(
    'device/library',
    executable('library', 'library.c', dependencies: [double_dependencies, blas_double_dep]),
    depends: doubles,
    env: test_environment,
    suite: 'host',
  )
endif
