install_headers('wavekit.h')
install_subdir('kernels', install_dir: get_option('includedir') / 'wavekit')
