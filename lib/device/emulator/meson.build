lib_sources += files(
  'access.c', 'emulator.c', 'fiber.c', 'grid.c', 'heap.c', 'lane.c', 'module.c', 'order.c', 'stacks.c',
)
