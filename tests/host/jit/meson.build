foreach name : ['disk_cache', 'kernels']
  test(
    f'jit/@name@',
    executable(f'test_@name@', f'test_@name@.c', dependencies: host_test_dependencies),
    env: test_environment,
    suite: 'host',
  )
endforeach

test_compilers = executable('test_compilers', 'test_compilers.c', dependencies: host_test_dependencies)
foreach arch : ['gfx942', 'gfx1100', 'sm_90']
  test(f'jit/compiler_@arch@', test_compilers, args: arch, env: test_environment, suite: 'host', timeout: 120)
endforeach

if has_hip_headers
  test(
    'jit/loading',
    executable(
      'test_loading',
      'test_loading.c',
      dependencies: host_test_dependencies + [machine_dep],
      link_args: '-Wl,--wrap=malloc,--wrap=calloc',
    ),
    depends: doubles,
    env: test_environment,
    suite: 'host',
  )
endif
