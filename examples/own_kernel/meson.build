# Built by each compiler that is found, as a user would: with the headers alone, and no library.
own_kernel_flags = ['-std=c++17', '-O2', '-I' + meson.project_source_root() / 'include']
own_kernel_files = ['@INPUT@', '-o', '@OUTPUT@']

own_kernel_nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
if own_kernel_nvcc.found()
  own_kernel = custom_target(
    input: 'main.cpp',
    output: 'own_kernel_cuda',
    depfile: 'own_kernel_cuda.d',
    command: [own_kernel_nvcc, '-x', 'cu', '-arch=sm_80', '-MD', '-MF', '@DEPFILE@', own_kernel_flags, own_kernel_files],
    build_by_default: true,
  )
  test('own-kernel', find_program('env'), args: own_kernel, suite: 'device')
endif

# The kernel alone, as a code object, which takes no ROCm: only a clang that knows the target, and its lld.
own_kernel_hip = [
  '-x', 'hip', '--offload-arch=gfx942', '--cuda-device-only', '-nogpuinc', '-nogpulib',
  '-Wno-pragma-once-outside-header',
]
foreach name : ['amdclang++', 'clang++', 'clang++-22', 'clang++-21', 'clang++-20', 'clang++-19']
  own_kernel_clang = find_program(name, required: false)
  if own_kernel_clang.found() and run_command(
    own_kernel_clang, own_kernel_hip, '/dev/null', '-o', meson.current_build_dir() / 'empty.hsaco',
    check: false,
  ).returncode() == 0
    custom_target(
      input: 'normalize.hpp',
      output: 'own_kernel.hsaco',
      # clang writes no depfile for device code alone, but the library changes whenever a header does.
      depends: libwavekit.get_static_lib(),
      command: [own_kernel_clang, own_kernel_hip, own_kernel_flags, own_kernel_files],
      build_by_default: true,
    )
    break
  endif
endforeach
