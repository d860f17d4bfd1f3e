lib_sources += files(
  'architectures.c', 'device.c', 'library.c', 'streams.c',
  'blas/blas.c', 'blas/cublas.c', 'blas/rocblas.c', 'blas/spares.c', 'blas/turns.c',
  'gpu/cuda.c', 'gpu/gpu.c', 'gpu/hip.c', 'gpu/hsa.c',
)
lib_sources += custom_target(
  input: files('../../gen/architectures.py', '../../gen/architectures.ini'),
  output: 'architecture_table.c',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

subdir('emulator')
