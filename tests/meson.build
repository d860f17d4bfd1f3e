subdir('doubles')
subdir('host')
subdir('device')
subdir('host/amd') # it uses the device tests' runner
subdir('abi')
subdir('fuzz')

test('layers', python, args: [files('layers.py'), lib_folders], suite: 'project')
