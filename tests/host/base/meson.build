foreach name : ['basics', 'formulas', 'processors']
  test(
    'base/' + name,
    executable(name, name + '.c', dependencies: host_test_dependencies),
    env: test_environment,
    suite: 'host',
  )
endforeach
