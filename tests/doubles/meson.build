# Doubles of the vendors' libraries, and checks of what the library declares by hand. Each is built where
# its vendor's headers are found.
fs = import('fs')
add_languages('cpp', native: false)

# The library honours the same two variables.
vendor_roots = run_command(
  python, '-c', 'import os; print(os.getenv("ROCM_PATH", ""), os.getenv("CUDA_PATH", ""), sep="\\n")',
  check: true,
).stdout().split('\n')
vendor_args = ['-D__HIP_PLATFORM_AMD__']
foreach root : vendor_roots + ['/opt/rocm', '/usr/local/cuda']
  if root != '' and fs.is_dir(root / 'include')
    vendor_args += '-isystem' + root / 'include'
  endif
endforeach

has_hip_headers = true
foreach header : ['hip/hip_runtime_api.h', 'hip/hiprtc.h', 'hsa/hsa_ext_amd.h']
  has_hip_headers = has_hip_headers and cc.has_header(header, args: vendor_args)
endforeach
has_cuda_headers = cc.has_header('cuda.h', args: vendor_args) and cc.has_header('nvrtc.h', args: vendor_args)

machine = shared_library('machine', 'machine.c', 'queues.c')
machine_dep = declare_dependency(
  link_with: machine,
  include_directories: include_directories('.'),
  compile_args: '-DDOUBLES_FOLDER="@0@"'.format(meson.current_build_dir()),
)

# The library passes handles as void pointers, which clang's check of a call's exact type would refuse.
double_args = vendor_args + cc.get_supported_arguments('-fno-sanitize=function')
doubles = []
abi_checks = []
if has_hip_headers
  doubles += shared_library('amdhip64', 'hip.c', soversion: '6', c_args: double_args, link_with: machine)
  doubles += shared_library('hsa-runtime64', 'hsa.c', soversion: '1', c_args: double_args, link_with: machine)
  abi_checks += 'abi/hip.cpp'
endif
if has_cuda_headers
  doubles += shared_library('cuda', 'cuda.c', soversion: '1', c_args: double_args, link_with: machine)
  abi_checks += 'abi/cuda.cpp'
endif

blas_double = shared_library('blas_double', 'blas.c', dependencies: reference_dep, link_with: machine)
blas_double_dep = declare_dependency(link_with: blas_double, dependencies: machine_dep)
blas_arguments = {'c_args': double_args, 'include_directories': public_include, 'link_with': [blas_double, machine]}
doubles += shared_library('rocblas', 'rocblas.c', soversion: '4', kwargs: blas_arguments)
# In place of rocBLAS's kernels, of which only the name is looked at.
configure_file(output: 'TensileLibrary_lazy_gfx942.dat', configuration: {})
has_cublas_header = cc.has_header('cublas_v2.h', args: vendor_args)
if has_cublas_header
  doubles += shared_library('cublas', 'cublas.c', soversion: '13', kwargs: blas_arguments)
endif
if cc.has_header('rocblas/rocblas.h', args: vendor_args)
  abi_checks += 'abi/rocblas.cpp'
endif

if cc.has_header('amd_comgr/amd_comgr.h', args: vendor_args)
  abi_checks += 'abi/comgr.cpp'
endif
if abi_checks.length() > 0
  static_library(
    'abi_checks',
    abi_checks,
    cpp_args: vendor_args,
    include_directories: internal_include,
    override_options: ['cpp_std=c++17'],
  )
endif
