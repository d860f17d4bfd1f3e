reference_dep = declare_dependency(
  link_with: static_library(
    'reference',
    'elements.c', 'estimate.c', 'interpreter.c', 'lines.c', 'reference.c',
    dependencies: wavekit_internal_dep,
  ),
  include_directories: include_directories('.'),
  dependencies: wavekit_internal_dep,
)
