lib_sources += files('memory.c', 'schedule.c', 'streams.c')
