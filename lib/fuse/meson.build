lib_sources += files(
  'aliasing.c', 'bitcasts.c', 'body.c', 'buffers.c', 'cuts.c', 'domain.c', 'facts.c', 'frames.c', 'fuse.c',
  'contraction.c',
  'joins.c', 'lengths.c', 'literals.c', 'operand.c', 'operands.c', 'partition.c', 'pieces.c', 'product.c',
  'reducers.c', 'reductions.c', 'relations.c', 'stage.c', 'statistics.c',
)
