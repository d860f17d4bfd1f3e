test(
  'cli/files',
  executable('files', 'files.c', dependencies: [host_test_dependencies, cli_operands_dep]),
  env: test_environment,
  suite: 'host',
)
test(
  'cli/commands',
  executable('commands', 'commands.c', dependencies: [host_test_dependencies, jansson_dep, machine_dep]),
  args: wavekit_tool,
  depends: doubles,
  env: test_environment,
  suite: 'host',
  timeout: 300,
)
test(
  'cli/checks',
  executable('checks', 'checks.c', cli_checks, dependencies: [host_test_dependencies, cli_problems_dep]),
  env: test_environment,
  suite: 'host',
)
