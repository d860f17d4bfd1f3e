lib_sources += files('call_keys.c', 'calls.c', 'device.c', 'dlpack.c', 'infer.c', 'layout_advice.c', 'names.c', 'operators.c', 'replay.c')
lib_sources += files('call_keys.c', 'calls.c', 'device.c', 'dlpack.c', 'infer.c', 'layout_advice.c', 'lines.c', 'names.c', 'operators.c')
