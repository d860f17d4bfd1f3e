subdir('baselines')
subdir('bounds')
subdir('conv')

foreach name : ['calls', 'huge', 'soak']
  executable(name, name + '.c', dependencies: wavekit_internal_dep)
endforeach
executable('planning', 'planning.c', 'cold_plans.c', dependencies: wavekit_internal_dep)
