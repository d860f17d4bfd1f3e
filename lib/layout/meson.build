lib_sources += files('axes.c')
