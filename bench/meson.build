subdir('conv')
