lib_sources += files('bindings.c', 'context.c', 'describe.c', 'options.c', 'plan.c', 'run.c', 'variant.c', 'workspace.c')
