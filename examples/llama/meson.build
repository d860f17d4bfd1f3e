llama = executable('llama', 'main.c', 'load.c', 'model.c', dependencies: model_dep)
test('llama', python, args: ['-B', files('check.py'), llama], suite: 'examples', timeout: 600)
