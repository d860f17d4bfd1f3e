subdir('own_kernel')

# Each checks its own result.
example_environment = test_environment + {'WAVEKIT_DEVICE': 'cpu'}
foreach name : ['one_call', 'plan']
  test(
    name,
    executable(name, name + '.c', dependencies: [wavekit_dep, cc.find_library('m', required: false)]),
    env: example_environment,
    suite: 'examples',
    timeout: 120,
  )
endforeach
test(
  'segment',
  python,
  args: [files('segment/segment.py'), wavekit_tool, meson.current_build_dir() / 'segment'],
  env: example_environment,
  suite: 'examples',
  timeout: 120,
)
subdir('models')
subdir('gpt2')
subdir('llama')
