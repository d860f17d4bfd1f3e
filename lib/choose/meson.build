lib_sources += files('choose.c', 'features.c')
