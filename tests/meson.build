subdir('doubles')
subdir('host')
subdir('device')
subdir('abi')

test('layers', python, args: [files('layers.py'), lib_folders], suite: 'project')
