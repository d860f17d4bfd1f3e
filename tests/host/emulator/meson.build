foreach name : ['running', 'strictness']
  test(
    'emulator/' + name,
    executable(name, name + '.c', dependencies: host_test_dependencies),
    env: test_environment,
    suite: 'host',
    timeout: 180,
  )
endforeach
