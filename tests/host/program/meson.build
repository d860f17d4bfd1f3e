foreach name : ['syntax', 'typing', 'shapes', 'tensors']
  test(
    'program/' + name,
    executable(name, name + '.c', 'fixture.c', dependencies: host_test_dependencies),
    env: test_environment,
    suite: 'host',
  )
endforeach
