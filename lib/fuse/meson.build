lib_sources += files('aliasing.c', 'body.c', 'buffers.c', 'cuts.c', 'fuse.c', 'partition.c', 'pieces.c', 'product.c', 'stage.c')
