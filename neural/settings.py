"""The tuned constants of the encoder, chosen by LAS and speed on PADT dev."""

from dataclasses import dataclass, replace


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
    # A reading is a candidate if the CRF gives it this share of its word's likeliest's probability.
    least_posterior: float = 3e-4

    # A pretrained transformer's name, its layers that are used, the rank of their adapters, and
    # the size of what it says of a word.
    transformer: str = ""
    transformer_layers: int = 8
    rank: int = 32
    context_size: int = 0

    # A form needs this many sightings for a vector of its own, and a piece this many forms.
    least_form_count: int = 3
    least_piece_count: int = 4
    most_pieces: int = 32_000

    # A smaller treebank gets an encoder only on request.
    least_tokens: int = 20_000
    epochs: int = 30
    # Over all epochs, raw text is passed over this often.
    passes: float = 1
    batch_words: int = 330
    rate: float = 3e-3
    adapter_rate: float = 1e-3
    # The rate rises in the first share of the steps, and falls to nothing in the last.
    warmup_share: float = 0.03
    decay_share: float = 0.7
    most_norm: float = 2.0
    weight_decay: float = 0.08
    dropout: float = 0.33
    recurrent_dropout: float = 0.2
    # The chance that a word or token loses one of its three inputs: form, vector or tags.
    input_dropout: float = 0.2
    # A form seen n times is hidden with the chance rarity / (n + rarity).
    rarity: float = 4.0
    # The weights of the losses, beside 1 for those of the treebank's own dependencies.
    converted_weight: float = 0.6
    span_weight: float = 0.4
    tag_weight: float = 0.5
    reading_weight: float = 1.0
    path_weight: float = 0.5
    # Syntax learns to judge the readings that have this probability.
    least_rival: float = 0.02
    seed: int = 0

    def with_transformer(self, name: str) -> "EncoderSettings":
        return replace(
            self, transformer=name, context_size=384, form_size=48, tag_size=48, hidden_size=256,
            layers=2, pair_size=128, label_size=128, most_pieces=16_000, epochs=7, batch_words=480,
            rate=2e-3, dropout=0.25, recurrent_dropout=0.1, weight_decay=0.02, decay_share=0.8,
        )  # fmt: skip

    def with_teacher(self) -> "EncoderSettings":
        """Plenty of data fills a larger network, and takes the place of most dropout."""
        return replace(
            self, hidden_size=160, tag_size=48, pair_size=80, epochs=12, passes=2.25,
            batch_words=1000, dropout=0.1, recurrent_dropout=0.0, input_dropout=0.08,
            weight_decay=0.03, least_form_count=6, converted_weight=1.0,
        )  # fmt: skip

    def for_adapting(self, words: int) -> "EncoderSettings":
        """A small treebank is passed over more often, in smaller steps."""
        most = EncoderSettings.epochs // (4 if self.transformer else 2)
        return replace(
            self, epochs=most, batch_words=min(max(words // 40, 64), EncoderSettings.batch_words),
            rate=8e-4, adapter_rate=4e-4, warmup_share=0.1, decay_share=0.9, dropout=0.25,
            input_dropout=0.15, weight_decay=0.0, least_form_count=2,
        )  # fmt: skip


@dataclass(frozen=True)
class TeachingSettings:
    # They make about 1.2 times as many tokens.
    words: int = 4_600_000
    # Longer sentences are mostly lists, and slow.
    longest: int = 90
    # A checkpoint is saved after each.
    shard_words: int = 100_000


@dataclass(frozen=True)
class DecodingSettings:
    # A cell is closed if the best tree that has it scores this much less than the best of all.
    margin: float = 5.0
    widened_margin: float = 24.0
    # What the encoder's log probabilities count beside the grammar's.
    span_vote: float = 3.0
    # Added to the score of a token's head in the converter's tree, if the schemes are the same.
    head_vote: float = 1.0
    # UD hangs function words below their objects, so there its children and grandparent vote too.
    kin_vote: float = 0.6
    # Readings' scores are divided by this, and their weights count this much more in the chart.
    reading_temperature: float = 1.0
    reading_vote: float = 0.0
    # What it counts there that a rival token finds a head and a dependent.
    fit_vote: float = 2.0
    # Scores are divided by this before they become confidences, which are multiplied by the next.
    temperature: float = 1.45
    most_confidence: float = 0.985
    # Likewise for tokens: the power of a path's odds, and the chance of one without any rival.
    path_power: float = 0.5
    most_chance: float = 0.995
    # Fewer candidates than in training are quicker.
    least_posterior: float = 0.0


# For each kind of encoder. The first is the first release's.
PATH_DECODING = DecodingSettings()
WORD_DECODING = DecodingSettings(
    margin=3.5, reading_vote=2.0, fit_vote=4.0, least_posterior=1e-3, head_vote=0.5, kin_vote=0.4
)
TRANSFORMER_DECODING = DecodingSettings(kin_vote=0.2)
