# Each takes its compiler a long time, so it is built only by name: bench/baselines/cub or bench/baselines/rocprim.
baselines = {
  'cub': {
    'compiler': find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false),
    'source': 'cub.cu',
    'flags': ['-gencode=arch=compute_80,code=sm_80', '-gencode=arch=compute_90,code=[sm_90,compute_90]'],
    'runtime': 'cudart',
  },
  'rocprim': {
    'compiler': find_program('hipcc', '/opt/rocm/bin/hipcc', required: false),
    'source': 'rocprim.hip',
    'flags': [], # for the GPUs of this machine, or those that HCC_AMDGPU_TARGET names
    'runtime': 'amdhip64',
  },
}
foreach name, baseline : baselines
  if not baseline['compiler'].found()
    continue
  endif
  baseline_root = import('fs').parent(baseline['compiler'].full_path()) / '..'
  baseline_runtime = cc.find_library(
    baseline['runtime'],
    dirs: [baseline_root / 'lib64', baseline_root / 'lib'],
    required: false,
  )
  if baseline_runtime.found()
    baseline_object = custom_target(
      input: baseline['source'],
      output: name + '.o',
      depend_files: 'vendor.h',
      command: [
        baseline['compiler'], '-std=c++17', '-O3', name == 'cub' ? '-Xcompiler=-fPIC' : '-fPIC', baseline['flags'],
        '-c', '@INPUT@', '-o', '@OUTPUT@',
      ],
    )
    executable(
      name,
      'main.c', baseline_object,
      dependencies: [wavekit_internal_dep, baseline_runtime],
      link_args: '-lstdc++',
      build_by_default: false,
    )
  endif
endforeach
