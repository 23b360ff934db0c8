"""What `eval`, `compare` and `ablate` do, and their tables."""
