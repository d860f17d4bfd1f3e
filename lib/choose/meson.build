lib_sources += files(
  'choose.c', 'estimate.c', 'features.c', 'line_set.c', 'lines.c', 'model.c', 'picker.c', 'plan_log.c', 'request.c', 'score.c', 'stage_key.c', 'store.c',
)
