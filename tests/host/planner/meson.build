planner_dependencies = [host_test_dependencies, reference_dep]
planner_helpers = static_library(
  'planner_helpers',
  'planned.c', 'problems.c', '../plan/job.c',
  dependencies: planner_dependencies,
)
names = [
  'amd',
  'applying',
  'axes',
  'cache_order',
  'decisions',
  'fusion',
  'heavy',
  'includes',
  'invariance',
  'layers',
  'limits',
  'literals',
  'maps',
  'nests',
  'options',
  'pairs',
  'products',
  'random_nests',
  'results',
  'statistics',
  'views',
  'windows',
]
foreach name : names
  test(
    'planner/' + name,
    executable(name, name + '.c', link_with: planner_helpers, dependencies: planner_dependencies),
    env: test_environment,
    suite: 'host',
    timeout: 300,
  )
endforeach
