lib_sources += files('choose.c')
