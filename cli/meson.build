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

cli_problems_dep = declare_dependency(
  sources: files('jobs.c', 'problem.c', 'suite.c', 'text_file.c'),
  dependencies: [cli_operands_dep, jansson_dep],
)

cli_checks = files('checks.c', 'survey_check.c')

wavekit_tool = executable(
  'wavekit',
  'bench.c', 'bench_problem.c', 'bench_report.c', 'compilers.c', 'description.c', 'device.c',
  'doctor.c', 'explain.c', 'info.c', 'jobs_run.c', 'main.c', 'run.c', 'survey.c', 'sweep.c', 'tune.c', cli_checks,
  dependencies: cli_problems_dep,
  install: true,
)
