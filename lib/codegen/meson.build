lib_sources += files('body.c', 'includes.c', 'operand.c', 'pairs.c', 'reductions.c', 'writer.c')
