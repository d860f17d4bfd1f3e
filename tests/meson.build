subdir('doubles')
subdir('host')
subdir('device')
subdir('abi')
subdir('fuzz')

test('layers', python, args: [files('layers.py'), lib_folders], suite: 'project')
