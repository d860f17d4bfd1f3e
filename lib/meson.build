# Both are headers alone, so nothing that links the library needs them.
cc.has_header('dlpack/dlpack.h', required: true)
cc.has_header('xxhash.h', required: true)

lib_sources = []
lib_dependencies = [
  dependency('threads'),
  cc.find_library('dl', required: false),
  cc.find_library('m', required: false),
]
internal_include = [public_include, include_directories('.')]

# In the order of the pipeline: a folder includes only those before it.
lib_folders = [
  'base', 'device', 'jit', 'program', 'layout', 'fuse', 'codegen', 'algorithms', 'choose', 'schedule',
  'plan', 'tune', 'api',
]
foreach folder : lib_folders
  subdir(folder)
endforeach

# It would change only with a break, which docs/compatibility.md rules out.
soversion = '0'

libwavekit = both_libraries(
  'wavekit',
  lib_sources,
  include_directories: internal_include,
  dependencies: lib_dependencies,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: soversion,
  install: true,
)

wavekit_dep = declare_dependency(link_with: libwavekit, include_directories: public_include)
wavekit_static_dep = declare_dependency(
  link_with: libwavekit.get_static_lib(),
  include_directories: public_include,
)
meson.override_dependency('wavekit', wavekit_dep, static: false)
meson.override_dependency('wavekit', wavekit_static_dep, static: true)

# For the tool and the tests, which also reach the library's hidden functions.
wavekit_internal_dep = declare_dependency(
  link_with: libwavekit.get_static_lib(),
  include_directories: internal_include,
  dependencies: lib_dependencies,
)
