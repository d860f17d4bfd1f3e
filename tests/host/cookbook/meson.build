extracted = custom_target(
  input: 'extract.py',
  output: ['readme_example.c', 'recipes.c'],
  depend_files: files('page.py', 'recorded.json', '../../../README.md', '../../../docs/cookbook.md'),
  command: [python, '-B', '@INPUT@', '@OUTPUT@'],
)
test(
  'cookbook',
  executable('cookbook', 'cookbook.c', extracted, dependencies: host_test_dependencies),
  env: test_environment + {'WAVEKIT_DEVICE': 'cpu'},
  suite: 'host',
  timeout: 600,
)
test(
  'cookbook/sampling',
  executable('sampling', 'sampling.c', extracted, dependencies: host_test_dependencies),
  env: test_environment,
  suite: 'host',
  timeout: 300,
)
