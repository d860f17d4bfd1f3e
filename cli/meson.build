# Static where that is installed, so that the tool can be copied to a machine with only a driver.
jansson_dep = cc.find_library('jansson', static: true, has_headers: 'jansson.h', required: false)
if not jansson_dep.found()
  jansson_dep = dependency('jansson')
endif

cli_operands_dep = declare_dependency(
  sources: files('npy.c', 'operand.c'),
  include_directories: include_directories('.'),
  dependencies: reference_dep,
)

wavekit_tool = executable(
  'wavekit',
  'bench.c', 'bench_problem.c', 'bench_report.c', 'doctor.c', 'explain.c', 'info.c', 'main.c', 'problem.c',
  'compilers.c', 'jobs.c', 'jobs_run.c', 'run.c', 'suite.c', 'description.c', 'device.c', 'text_file.c', 'sweep.c', 'tune.c',
  dependencies: [cli_operands_dep, jansson_dep],
  install: true,
)
