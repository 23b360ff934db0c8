"""Tree preparation, split-merge training, decoding and tree conversion."""
