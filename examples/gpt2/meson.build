gpt2 = executable('gpt2', 'main.c', dependencies: model_dep)
test('gpt2', python, args: ['-B', files('check.py'), gpt2], suite: 'examples', timeout: 300)
