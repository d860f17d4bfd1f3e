plan_job = static_library('plan_job', 'job.c', dependencies: [host_test_dependencies, reference_dep])
foreach name : ['resizing']
  test(
    'plan/' + name,
    executable(name, name + '.c', link_with: plan_job, dependencies: [host_test_dependencies, reference_dep]),
    env: test_environment,
    suite: 'host',
    timeout: 600,
  )
endforeach
