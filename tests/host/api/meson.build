foreach name : ['queries']
  test(
    'api/' + name,
    executable(name, name + '.c', dependencies: host_test_dependencies),
    env: test_environment,
    suite: 'host',
    timeout: 120,
  )
endforeach
