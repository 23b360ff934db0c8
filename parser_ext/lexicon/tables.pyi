class CountTable:
    """Lines of keys, and as many of rows: values and counts in turn, between spaces."""

    keys: bytes
    rows: bytes

    def __init__(self, keys: bytes, rows: bytes) -> None: ...
    def row(self, key: str) -> list[str]:
        """Empty if the table lacks the key."""
