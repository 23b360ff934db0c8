def without_vowels(text: str) -> str:
    """The letters of a word that has only the usual Arabic letters and vowels, or else nothing."""

class Affixes:
    """`prefixes`, `suffixes` and `augments` are lists between spaces."""

    def __init__(
        self,
        article: bytes,
        prefixes: bytes,
        suffixes: bytes,
        sure_suffix: bytes,
        weak_letters: bytes,
        augments: bytes,
        verb_prefixes: bytes,
    ) -> None: ...
    def shape(self, form: bytes) -> tuple[bool, int, int]:
        """Whether the form has the article, and the letters in its prefix and in its suffix."""

    def shared_stem(self, form: bytes) -> bytes: ...
    def template(self, stem: bytes) -> bytes: ...
