subdir('host')
subdir('device')
