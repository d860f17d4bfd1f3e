foreach name : ['language', 'plans']
  test(
    'lines/' + name,
    executable(
      name,
      name + '.c', '../planner/planned.c',
      dependencies: host_test_dependencies,
    ),
    env: test_environment,
    suite: 'host',
  )
endforeach

line_results = executable('results', 'results.c', link_with: plan_helpers, dependencies: plan_dependencies)
# One has clusters, and the other waves of 64 whose blocks run last to first.
foreach arch, order : {'sm_90': 'forward', 'gfx942': 'reverse'}
  test(
    'lines/results_' + arch,
    line_results,
    env: test_environment + {'WAVEKIT_TEST_DEVICE': 'cpu:' + arch, 'WAVEKIT_CPU_ORDER': order},
    suite: 'host',
    timeout: 600,
  )
endforeach
