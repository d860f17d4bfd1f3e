lib_sources += files('arena.c', 'dtype.c', 'error.c', 'log.c', 'text.c')
