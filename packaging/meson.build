# How other builds find an installed wavekit.
import('pkgconfig').generate(
  libwavekit,
  description: 'Memory-bound tensor operators for AMD and NVIDIA GPUs',
  subdirs: ['.', 'wavekit'],
)

cmake_values = {
  'version': meson.project_version(),
  'soversion': soversion,
  'libdir': get_option('prefix') / get_option('libdir'),
  'includedir': get_option('prefix') / get_option('includedir'),
}
foreach name : ['wavekitConfig.cmake', 'wavekitConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake_values,
    install_dir: get_option('libdir') / 'cmake/wavekit',
  )
endforeach

install_data('../LICENSE', install_dir: get_option('datadir') / 'doc/wavekit')
