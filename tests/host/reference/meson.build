foreach name : ['elements', 'checking']
  test(
    'reference/' + name,
    executable(name, name + '.c', dependencies: [host_test_dependencies, reference_dep]),
    env: test_environment,
    suite: 'host',
  )
endforeach
