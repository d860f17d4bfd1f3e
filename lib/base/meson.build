lib_sources += files('arena.c', 'dtype.c', 'error.c', 'files.c', 'log.c', 'text.c')
