measure = executable('measure', 'measure.c', dependencies: [host_test_dependencies, machine_dep])
foreach vendor, found : {'hip': has_hip_headers, 'cuda': has_cuda_headers}
  if found
    test(f'tune/measure_@vendor@', measure, args: vendor + ':0', depends: doubles, env: test_environment, suite: 'host')
  endif
endforeach
