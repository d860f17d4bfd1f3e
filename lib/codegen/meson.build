lib_sources += files('body.c', 'includes.c', 'operand.c', 'pairs.c', 'writer.c')
