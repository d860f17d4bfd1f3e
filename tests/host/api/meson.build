foreach name : ['queries', 'calls']
  test(
    'api/' + name,
    executable(name, name + '.c', dependencies: host_test_dependencies),
    env: test_environment,
    suite: 'host',
    timeout: 300,
  )
endforeach

random_programs = executable(
  'random_programs',
  'generator.c', 'random_programs.c',
  dependencies: [host_test_dependencies, reference_dep],
)
# Each architecture starts from a seed of its own.
foreach arch, seed : {'gfx942': '1000', 'gfx1100': '2000', 'sm_90': '3000'}
  test(
    'api/random_programs_' + arch,
    random_programs,
    args: ['cpu:' + arch, seed],
    env: test_environment,
    suite: 'host',
    timeout: 600,
  )
endforeach
