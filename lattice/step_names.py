"""The names of the normalization steps. Nothing is imported, so the command line can list them."""

# Marks a hamza step that changes the treebank's tokens as well as the analyzer's.
BOTH = "-both"

# The letter that each step replaces, and with what.
HAMZA_STEPS = {
    "wasla-to-below": ("ٱ", "إ"),
    "wasla-to-above": ("ٱ", "أ"),
    "wasla": ("ٱ", "ا"),
    "above-to-below": ("أ", "إ"),
    "hamza-above": ("أ", "ا"),
    "hamza-below": ("إ", "ا"),
    "madda": ("آ", "ا"),
    "lone-hamza": ("ء", "ا"),
    "hamza-on-waw": ("ؤ", "و"),
    "hamza-on-ya": ("ئ", "ي"),
}
WASLA_STEPS = tuple(name + side for name in HAMZA_STEPS if "wasla" in name for side in ("", BOTH))
_FOLDS = tuple(name + side for name in HAMZA_STEPS if "wasla" not in name for side in ("", BOTH))

# Those of table 1 in Abo Mokh and Kübler (2018).
FIRST_STEPS = ("brackets", "diacritics", "article", "ta-marbuta", "numbers")
# These look a word up in the treebank, so on its own sentences they give the answer away.
LEXICAL_STEPS = ("words", "names")
_LATER_STEPS = ("alif-maqsura", "li-article", "hamza-seat", "spelling", *LEXICAL_STEPS)

# In the order in which they run.
STEPS = (*FIRST_STEPS, *WASLA_STEPS, *_LATER_STEPS, *_FOLDS)
DEFAULT_STEPS = (*FIRST_STEPS, "wasla", *_LATER_STEPS)
