subdir('doubles')
subdir('host')
subdir('device')
