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

# Configure with clang and -Dc_args=-fsanitize=fuzzer-no-link, and build it by name.
if cc.get_id() == 'clang'
  executable(
    'fuzz_cache_entry',
    'fuzz_cache_entry.c',
    dependencies: wavekit_internal_dep,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endif
