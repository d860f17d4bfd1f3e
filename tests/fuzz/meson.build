# Configure with clang and -Dc_args=-fsanitize=fuzzer-no-link, and build them by name.
if cc.get_id() == 'clang'
  foreach name : ['fuzz_options', 'fuzz_plan']
    executable(
      name,
      name + '.c',
      dependencies: host_test_dependencies,
      link_args: '-fsanitize=fuzzer',
      build_by_default: false,
    )
  endforeach
endif
