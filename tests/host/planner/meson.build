planner_dependencies = [host_test_dependencies, reference_dep]
planner_helpers = static_library(
  'planner_helpers',
  'planned.c', 'problems.c', '../plan/job.c',
  dependencies: planner_dependencies,
)
names = [
  'amd',
  'axes',
  'decisions',
  'fusion',
  'heavy',
  'includes',
  'invariance',
  'layers',
  'limits',
  'literals',
  'maps',
  'nests', 'cache_order', 'random_nests', 'statistics',
  'options',
  'pairs',
  'products',
  'results',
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
