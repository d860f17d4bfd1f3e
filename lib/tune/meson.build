lib_sources += files('measure.c', 'pool.c', 'trial.c')
