foreach name : ['finding', 'lengths', 'running']
  test(
    'attention/' + name,
    executable('attention_' + name, name + '.c', 'forms.c', link_with: planner_helpers, dependencies: planner_dependencies),
    env: test_environment,
    suite: 'host',
    timeout: 300,
  )
endforeach
