lib_sources += files('arena.c', 'dtype.c', 'error.c', 'files.c', 'fork.c', 'formulas.c', 'log.c', 'processors.c', 'text.c', 'workers.c')
