lib_sources += files('interface.c', 'measure.c', 'pool.c', 'trial.c', 'tune.c')
