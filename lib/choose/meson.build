lib_sources += files(
  'choose.c', 'estimate.c', 'features.c', 'lines.c', 'model.c', 'picker.c', 'plan_log.c', 'score.c', 'stage_key.c', 'store.c',
)
