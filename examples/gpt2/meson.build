gpt2 = executable(
  'gpt2',
  'main.c', 'weights.c',
  dependencies: [wavekit_dep, dependency('jansson'), cc.find_library('m', required: false)],
)
test('gpt2', python, args: ['-B', files('check.py'), gpt2], suite: 'examples', timeout: 300)
