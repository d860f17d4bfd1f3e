lib_sources += files(
  'bindings.c', 'context.c', 'describe.c', 'launch.c', 'options.c', 'plan.c', 'run.c', 'variant.c', 'workspace.c',
  'resize/bounds.c', 'resize/formulas.c', 'resize/lengths.c', 'resize/lower.c', 'resize/model.c', 'resize/words.c',
)
