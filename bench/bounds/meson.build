bounds_launches = executable('launches', 'launches.c', dependencies: cli_problems_dep)

if has_llvm_tools
  test(
    'bounds',
    python,
    args: [files('../../tests/host/amd/bounds.py', 'report.py'), bounds_launches, llvm_paths[0]],
    env: test_environment,
    suite: 'amd',
    timeout: 120,
  )
endif
