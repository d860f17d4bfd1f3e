lib_sources += files(
  'diagnostics.c', 'graph.c', 'lexer.c', 'names.c', 'nodes.c', 'operators.c', 'outputs.c', 'parser.c',
  'scalar.c', 'structure.c', 'table.c', 'tensors.c', 'terms.c', 'typing.c',
)
