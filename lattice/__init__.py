"""Word and sentence splitting, analyzers, lattices and arc weights."""
