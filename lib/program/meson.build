lib_sources += files('operators.c')
