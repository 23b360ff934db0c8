"""The finished part of a run on a cluster, which only the same run may resume."""

import gzip
import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from itertools import islice
from pathlib import Path

from shabaka.corpus.items import Item
from shabaka.corpus.jobs import Numbering, Output
from shabaka.storage.checkpoint import digest
from shabaka.storage.files import writing
from shabaka.treebank.errors import InputError, Place


class Shards:
    """A folder beside the output, with the first `count` shards and a record of their source.

    `options` are all that shapes the output but the input, with a `repr` that tells them apart.
    """

    def __init__(self, folder: Path, options: object) -> None:
        self.folder, self._at = folder, Place(str(folder))
        self._record = self.folder / "progress.json"
        self._options = digest([options])
        self._input, self._numbering, self.count = "", Numbering(), 0
        if self._record.exists():
            self._load()
        elif self.folder.exists() and any(p.name[0] != "." for p in self.folder.iterdir()):
            message = "this folder is in the way; move it, or give -o another name"
            raise InputError(message, self._at)

    def _load(self) -> None:
        try:
            record = json.loads(self._record.read_bytes())
            options, self._input, self.count = record["options"], record["input"], record["shards"]
            self._numbering = Numbering(*record["numbering"])
            if not all(self._path(number).is_file() for number in range(self.count)):
                raise ValueError("a shard is missing")
        except (ValueError, LookupError, TypeError) as error:
            raise self._damaged(error) from None
        if options != self._options:
            raise self._refusal("another model, release or options")

    def _refusal(self, source: str) -> InputError:
        return InputError(
            f"these shards were made from {source}; "
            "repeat that command to resume, or delete the folder to start again",
            self._at,
        )

    def _damaged(self, error: Exception) -> InputError:
        return InputError(f"the folder is damaged ({error}); delete it to start again", self._at)

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:06}.gz"

    def remaining(self, chunks: Iterator[list[Item]]) -> Iterator[tuple[str, list[Item]]]:
        """The chunks that have no shard yet, each with the digest of the input up to its end."""
        so_far = ""
        for chunk in islice(chunks, self.count):
            so_far = digest([so_far, *chunk])
        if so_far != self._input:
            raise self._refusal("other input")
        for chunk in chunks:
            so_far = digest([so_far, *chunk])
            yield so_far, chunk

    def add(self, outputs: Sequence[Output], source: str) -> None:
        if not self.count:
            self.folder.mkdir(exist_ok=True)
            self._save()
        text = self._numbering.text(outputs).encode(errors="surrogatepass")
        with writing(self._path(self.count)) as file:
            file.write(gzip.compress(text, compresslevel=1))
        self._input, self.count = source, self.count + 1
        self._save()

    def _save(self) -> None:
        record = {"options": self._options, "input": self._input, "shards": self.count}
        with writing(self._record) as file:
            file.write(json.dumps(record | {"numbering": astuple(self._numbering)}).encode())

    def texts(self) -> Iterator[str]:
        for number in range(self.count):
            content = self._path(number).read_bytes()
            try:
                text = gzip.decompress(content).decode(errors="surrogatepass")
            except Exception as error:  # Each kind of damage has its own exception.
                raise self._damaged(error) from None
            yield text

    def remove(self) -> None:
        if self._record.exists():
            shutil.rmtree(self.folder)
