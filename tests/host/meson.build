cmocka_dep = dependency('cmocka')
host_test_dependencies = [
  wavekit_internal_dep,
  cmocka_dep,
  declare_dependency(include_directories: include_directories('.')),
]
# Tests keep their compiled kernels out of the user's cache.
test_environment = {'WAVEKIT_CACHE_DIR': meson.project_build_root() / 'kernel-cache'}

foreach folder : ['base', 'device', 'emulator', 'jit', 'program', 'reference', 'planner', 'plan', 'choose', 'tune', 'api', 'conv', 'attention', 'lines', 'cli', 'cookbook']
  subdir(folder)
endforeach
