lib_sources += files(
  'bindings.c', 'context.c', 'describe.c', 'launch.c', 'notes.c', 'options.c', 'plan.c', 'run.c', 'variant.c', 'workspace.c',
  'convolutions.c',
  'aliases.c', 'bindings.c', 'context.c', 'describe.c', 'drafts.c', 'launch.c', 'notes.c', 'options.c', 'plan.c', 'run.c', 'variant.c', 'workspace.c',
  'resize/bounds.c', 'resize/evaluate.c', 'resize/stages.c',
  'story/statements.c', 'story/stops.c', 'story/traffic.c', 'story/transfers.c',
)
