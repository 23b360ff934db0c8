"""From treebank files to a saved model. `models` has the steps of each kind of training."""
