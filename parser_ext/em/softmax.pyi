from shabaka.parser_ext.arrays import Floats, Ints

def fit_softmax(
    examples: Ints,
    targets: Floats,
    order: Ints,
    prior: Floats,
    weights: Floats,
    rate: float,
    damping: float,
) -> None:
    """Update `weights` by AdaGrad on the examples in `order`.

    An example is a row of indices into `weights`, padded with -1; a target is a distribution.
    """

def predict_softmax(examples: Ints, prior: Floats, weights: Floats, ratios: Floats) -> None:
    """Write P(class | example) / prior into `ratios`."""
