"""One model on a treebank's text, with gold tokens, as a pipeline, and over lattices."""
