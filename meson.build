project(
  'wavekit',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
python = find_program('python3')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWK_BUILD_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wvla', '-Wno-missing-field-initializers'),
  language: 'c',
)

public_include = include_directories('include')

subdir('include')
subdir('lib')
subdir('packaging')

# A parent project gets the library alone.
if meson.is_subproject()
  subdir_done()
endif

subdir('reference')
subdir('cli')
if get_option('tests')
  subdir('tests')
  subdir('examples')
  subdir('bench')
endif
