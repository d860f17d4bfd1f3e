test(
  'base/basics',
  executable('basics', 'basics.c', dependencies: host_test_dependencies),
  env: test_environment,
  suite: 'host',
)
