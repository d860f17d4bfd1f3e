# Configure with clang and -Dc_args=-fsanitize=fuzzer-no-link, and build them by name.
if cc.get_id() == 'clang'
  foreach name : ['fuzz_cache_entry', 'fuzz_npy', 'fuzz_options', 'fuzz_plan']
    executable(
      name,
      name + '.c',
      dependencies: [host_test_dependencies, name == 'fuzz_npy' ? cli_operands_dep : []],
      link_args: '-fsanitize=fuzzer',
      build_by_default: false,
    )
  endforeach
endif
