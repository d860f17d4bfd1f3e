lib_sources = []
lib_dependencies = [
  dependency('threads'),
  dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  cc.find_library('dl', required: false),
  cc.find_library('m', required: false),
]
internal_include = [public_include, include_directories('.')]

# In the order of the pipeline: a folder includes only those before it.
foreach folder : [
  'base', 'device', 'jit', 'program', 'layout', 'fuse', 'codegen', 'algorithms', 'choose', 'schedule',
  'plan', 'tune', 'api',
]
  subdir(folder)
endforeach

libwavekit = both_libraries(
  'wavekit',
  lib_sources,
  include_directories: internal_include,
  dependencies: lib_dependencies,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: '0',
  install: true,
)

wavekit_dep = declare_dependency(link_with: libwavekit, include_directories: public_include)

# For the tool and the tests, which also reach the library's hidden functions.
wavekit_internal_dep = declare_dependency(
  link_with: libwavekit.get_static_lib(),
  include_directories: internal_include,
  dependencies: lib_dependencies,
)
