# A user's Meson project, with wavekit as a subproject.
project('user', 'c')
executable('shared_user', 'one_call.c', dependencies: dependency('wavekit'))
executable('static_user', 'one_call.c', dependencies: dependency('wavekit', static: true))
