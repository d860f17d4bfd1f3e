foreach name : ['disk_cache', 'kernels']
  test(
    f'jit/@name@',
    executable(f'@name@', f'@name@.c', dependencies: host_test_dependencies),
    env: test_environment,
    suite: 'host',
  )
endforeach

test_compilers = executable('compilers', 'compilers.c', dependencies: host_test_dependencies)
foreach arch : ['gfx942', 'gfx1100', 'sm_90']
  test(f'jit/compiler_@arch@', test_compilers, args: arch, env: test_environment, suite: 'host', timeout: 120)
endforeach

if has_hip_headers
  test(
    'jit/loading',
    executable(
      'loading',
      'loading.c', '../plan/heap.c',
      dependencies: host_test_dependencies + [machine_dep],
      link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=free',
    ),
    depends: doubles,
    env: test_environment,
    suite: 'host',
  )
endif
