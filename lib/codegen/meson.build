lib_sources += files('body.c', 'operand.c', 'pairs.c', 'writer.c')
