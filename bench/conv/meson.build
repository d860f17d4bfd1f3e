# Built where cuBLAS and cuDNN are found.
conv_cuda_root = run_command(
  python, '-c', 'import os; print(os.getenv("CUDA_PATH") or "/usr/local/cuda")',
  check: true,
).stdout().strip()
conv_args = ['-isystem' + conv_cuda_root / 'include']
conv_libraries = []
conv_found = cc.has_header('cudnn.h', args: conv_args)
foreach name : ['cudart', 'cublas', 'cudnn']
  conv_libraries += cc.find_library(name, dirs: conv_cuda_root / 'lib64', required: false)
  conv_found = conv_found and conv_libraries[-1].found()
endforeach
foreach name, main : conv_found ? {'conv': 'main.c', 'rows': 'rows.c'} : {}
  executable(
    name,
    main, 'problem.c', 'vendors.c',
    c_args: conv_args + '-Wno-deprecated-declarations',
    dependencies: [wavekit_internal_dep, reference_dep] + conv_libraries,
  )
endforeach
