foreach name : ['syntax', 'typing', 'shapes', 'tensors', 'views']
  test(
    'program/' + name,
    executable(name, name + '.c', 'fixture.c', dependencies: host_test_dependencies),
    env: test_environment,
    suite: 'host',
  )
endforeach

# Configure with clang and -Dc_args=-fsanitize=fuzzer-no-link, and build it by name.
if cc.get_id() == 'clang'
  executable(
    'fuzz_program',
    'fuzz_program.c',
    dependencies: host_test_dependencies,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endif
