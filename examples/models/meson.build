# What the examples of whole models share.
model_dep = declare_dependency(
  sources: files('arrays.c', 'checkpoint.c'),
  include_directories: include_directories('.'),
  compile_args: '-D_POSIX_C_SOURCE=200809L',
  dependencies: [wavekit_dep, dependency('jansson'), cc.find_library('m', required: false)],
)
