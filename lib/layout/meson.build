lib_sources += files('axes.c', 'index_map.c', 'overlap.c')
