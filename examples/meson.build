subdir('own_kernel')
