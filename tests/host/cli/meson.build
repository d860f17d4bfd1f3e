test(
  'cli/files',
  executable('files', 'files.c', dependencies: [host_test_dependencies, cli_operands_dep]),
  env: test_environment,
  suite: 'host',
)
test(
  'cli/commands',
  executable('commands', 'commands.c', dependencies: [host_test_dependencies, jansson_dep]),
  args: wavekit_tool,
  env: test_environment,
  suite: 'host',
  timeout: 300,
)

# Configure with clang and -Dc_args=-fsanitize=fuzzer-no-link, and build it by name.
if cc.get_id() == 'clang'
  executable(
    'fuzz_npy',
    'fuzz_npy.c',
    dependencies: cli_operands_dep,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endif
