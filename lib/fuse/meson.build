lib_sources += files(
  'aliasing.c', 'bitcasts.c', 'body.c', 'buffers.c', 'contraction.c', 'cuts.c', 'domain.c', 'facts.c',
  'frames.c', 'fuse.c', 'joins.c', 'lengths.c', 'literals.c', 'nest/members.c', 'nest/merge.c',
  'nest/search.c', 'operand.c', 'operands.c', 'partition.c', 'pieces.c', 'product.c', 'reducers.c',
  'reductions.c', 'relations.c', 'stage.c', 'statistics.c', 'weighted.c',
  'chains.c', 'lines.c',
)
