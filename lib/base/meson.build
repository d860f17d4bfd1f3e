lib_sources += files('arena.c', 'dtype.c', 'error.c', 'files.c', 'formulas.c', 'log.c', 'text.c')
