test(
  'abi/released',
  executable(
    'released',
    'released.c',
    include_directories: include_directories('../host'),
    dependencies: [wavekit_dep, cmocka_dep, cc.find_library('dl', required: false)],
  ),
  depends: wavekit_tool,
  env: test_environment + {'WAVEKIT_TOOL': wavekit_tool.full_path()},
  suite: 'project',
)
test(
  'abi/exports',
  python,
  args: [files('exports.py'), libwavekit.get_shared_lib(), libwavekit.get_static_lib()],
  suite: 'project',
)
test(
  'abi/snippets',
  python,
  args: [files('snippets.py'), cc.cmd_array()[-1], meson.get_compiler('cpp').cmd_array()[-1]],
  suite: 'project',
)
