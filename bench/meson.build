subdir('baselines')
subdir('conv')

foreach name : ['calls', 'huge', 'planning', 'soak']
  executable(name, name + '.c', dependencies: wavekit_internal_dep)
endforeach
