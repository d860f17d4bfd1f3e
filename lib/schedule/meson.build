lib_sources += files('schedule.c')
