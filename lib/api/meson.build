lib_sources += files('infer.c', 'names.c')
