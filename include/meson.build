install_headers('wavekit.h', 'wavekit_dlpack.h')
install_subdir('kernels', install_dir: get_option('includedir') / 'wavekit')
