lib_sources += files(
  'aliasing.c', 'body.c', 'buffers.c', 'cuts.c', 'facts.c', 'fuse.c', 'literals.c', 'operands.c', 'partition.c',
  'pieces.c', 'product.c', 'reductions.c', 'stage.c',
)
