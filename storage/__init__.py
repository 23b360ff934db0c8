"""The model file format, checkpoints, safe writes and the bundled data."""
