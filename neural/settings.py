"""The tuned constants of the encoder, chosen by LAS and speed on PADT dev."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VectorSettings:
    size: int = 64
    tokens: int = 60_000
    least_count: int = 4
    # A rarer word is left whole, which saves most of the segmenter's time.
    least_segmented: int = 2
    contexts: int = 8_000
    window: int = 2


@dataclass(frozen=True)
class EncoderSettings:
    """Sizes are multiples of 16, which the kernels need."""

    form_size: int = 64
    tag_size: int = 32
    hidden_size: int = 144  # in each direction
    layers: int = 3
    pair_size: int = 64
    label_size: int = 64
    vector_scale: float = 0.5

    # A form needs this many sightings for a vector of its own, and a piece this many forms.
    least_form_count: int = 3
    least_piece_count: int = 4

    # A smaller treebank gets an encoder only on request.
    least_tokens: int = 20_000
    epochs: int = 30
    batch_tokens: int = 700
    rate: float = 3e-3
    # The rate rises in the first share of the steps, and falls to nothing in the last.
    warmup_share: float = 0.03
    decay_share: float = 0.7
    most_norm: float = 2.0
    weight_decay: float = 0.08
    dropout: float = 0.33
    recurrent_dropout: float = 0.2
    # The chance that a token loses one of its three inputs: form, vector or tags.
    input_dropout: float = 0.2
    # A form seen n times is hidden with the chance rarity / (n + rarity).
    rarity: float = 4.0
    # The weights of the losses, beside 1 for those of the treebank's own dependencies.
    converted_weight: float = 0.6
    span_weight: float = 0.4
    tag_weight: float = 0.5
    seed: int = 0


@dataclass(frozen=True)
class DecodingSettings:
    # A cell is closed if the best tree that has it scores this much less than the best of all.
    margin: float = 5.0
    widened_margin: float = 24.0
    # What the encoder's log probabilities count beside the grammar's.
    span_vote: float = 3.0
    # And beside an arc's score, for its word class, which is never taken to be rarer than the next.
    class_vote: float = 1.0
    least_class_share: float = 0.01
    # Added to the score of a token's head in the converter's tree, if the schemes are the same.
    head_vote: float = 1.0
    # UD hangs function words below their objects, so there its children and grandparent vote too.
    kin_vote: float = 0.6
    # Scores are divided by this before they become confidences, which are multiplied by the next.
    temperature: float = 1.45
    most_confidence: float = 0.985
