lib_sources += files('body.c', 'operand.c', 'writer.c')
