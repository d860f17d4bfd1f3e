# AMD code, checked with no AMD GPU. A test whose compiler or tools are missing skips, as gfx950's do on ROCm 6.
code_objects = executable(
  'code_objects',
  'code_objects.c', 'listing.c', 'samples.c',
  dependencies: host_test_dependencies,
)

# Older releases of LLVM cannot read gfx950's code.
llvm_tools = [find_program('llvm-objdump-22', required: false), find_program('llvm-readelf-22', required: false)]
has_llvm_tools = llvm_tools[0].found() and llvm_tools[1].found()
skip = ['-c', 'raise SystemExit(77)']
llvm_paths = has_llvm_tools ? [llvm_tools[0].full_path(), llvm_tools[1].full_path()] : []

# The suite 'device' compiles all its files for gfx942 and gfx1100. These are the ones whose code differs from
# target to target; the samples cover the rest.
per_target_tests = [
  'math/accuracy', 'math/arithmetic', 'math/division', 'math/pairs', 'math/power',
  'platform/lds', 'platform/primitives',
  'types/convert', 'types/narrow_float', 'vec', 'wave',
]

foreach target : ['gfx90a', 'gfx942', 'gfx950', 'gfx1030', 'gfx1100', 'gfx1201']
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
foreach target : ['gfx90a', 'gfx950', 'gfx1030', 'gfx1201']
  test(
    'device-tests-' + target,
    device_test,
    args: ['--device', 'compile:' + target] + per_target_files,
    env: test_environment,
    suite: 'amd',
    timeout: 300,
  )
endforeach
