# AMD code, checked with no AMD GPU. A test whose compiler or tools are missing skips.
code_objects = executable(
  'code_objects',
  'code_objects.c', 'listing.c', 'samples.c',
  dependencies: host_test_dependencies,
)

# Older releases of LLVM cannot read or write gfx950's code.
llvm_tools = [find_program('llvm-objdump-22', required: false), find_program('llvm-readelf-22', required: false)]
has_llvm_tools = llvm_tools[0].found() and llvm_tools[1].found()
amd_clang = find_program('clang-22', required: false)
has_amd_clang = amd_clang.found() and find_program('ld.lld-22', required: false).found()
skip = ['-c', 'raise SystemExit(77)']
llvm_paths = has_llvm_tools ? [llvm_tools[0].full_path(), llvm_tools[1].full_path()] : []

# The suite 'device' compiles all its files for gfx942 and gfx1100. These are the ones whose code differs from
# target to target; the samples cover the rest.
per_target_tests = [
  'math/accuracy', 'math/arithmetic', 'math/division', 'math/pairs', 'math/power',
  'platform/lds', 'platform/primitives',
  'types/convert', 'types/narrow_float', 'vec', 'wave',
]

foreach target : ['gfx90a', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1201']
  test(
    'code-objects-' + target,
    has_llvm_tools ? code_objects : python,
    args: has_llvm_tools ? [target] + llvm_paths : skip,
    env: test_environment,
    suite: 'amd',
    timeout: 300,
  )
endforeach

per_target_files = []
foreach name : per_target_tests
  per_target_files += files(f'../../device/@name@.cpp')
endforeach
foreach target : ['gfx90a', 'gfx1030', 'gfx1201']
  test(
    'device-tests-' + target,
    device_test,
    args: ['--device', 'compile:' + target] + per_target_files,
    env: test_environment,
    suite: 'amd',
    timeout: 300,
  )
endforeach

# ROCm 6 does not know gfx950, so clang compiles for it, with the options of lib/jit/hiprtc.c. The samples need
# no device library, and the device tests stop short of linking one.
if has_llvm_tools and has_amd_clang
  gfx950 = [
    '-x', 'hip', '--offload-arch=gfx950', '--offload-device-only', '--no-gpu-bundle-output', '-nogpuinc',
    '-nogpulib', '-std=c++17', '-O3', '-ffp-contract=off', '-fno-slp-vectorize', '-fdelayed-template-parsing',
    '-fno-strict-aliasing', '-Xclang', '-disable-lifetime-markers',
    '-I' + meson.project_source_root() / 'include',
    '-mllvm', '-amdgpu-early-inline-all=true', '-mllvm', '-amdgpu-function-calls=false',
  ]
  test(
    'code-objects-gfx950',
    code_objects,
    args: ['gfx950'] + llvm_paths + [amd_clang.full_path()] + gfx950,
    env: test_environment,
    suite: 'amd',
    timeout: 300,
  )
  foreach name : per_target_tests
    test(
      'device-tests-gfx950/' + name,
      amd_clang,
      args: gfx950 + ['-S', '-o', '/dev/null', '-include', files(f'../../device/@name@.cpp', 'test_main.hip')],
      suite: 'amd',
      timeout: 120,
    )
  endforeach
else
  test('gfx950', python, args: skip, suite: 'amd')
endif
