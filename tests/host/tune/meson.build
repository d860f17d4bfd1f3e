foreach name : ['measure', 'tuning']
  tune_test = executable(name, name + '.c', dependencies: [host_test_dependencies, machine_dep])
  foreach vendor, found : {'hip': has_hip_headers, 'cuda': has_cuda_headers}
    if found
      test(f'tune/@name@_@vendor@', tune_test, args: vendor + ':0', depends: doubles, env: test_environment, suite: 'host')
    endif
  endforeach
endforeach
