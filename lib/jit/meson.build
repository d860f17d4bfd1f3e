lib_sources += files(
  'builder.c', 'cache_entry.c', 'digest.c', 'disk_cache.c', 'headers.c', 'hiprtc.c', 'host_compiler.c',
  'kernels.c', 'nvrtc.c', 'process.c', 'report.c', 'rtc.c',
)
lib_sources += custom_target(
  input: files('../../gen/embed_headers.py'),
  output: 'embedded_headers.c',
  depfile: 'embedded_headers.d',
  command: [python, '@INPUT@', meson.project_source_root() / 'include/kernels', '@OUTPUT@', '@DEPFILE@'],
)
