"""Time one sentence without punctuation, and count the dependencies that its cuts break."""

import resource
import time
from collections import Counter
from itertools import cycle, islice

import click

import shabaka
from shabaka.grammar.pieces import cut_lattice
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.lattice import Lattice
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.reading import read_conll
from shabaka.treebank.sentence import Sentence, Word
from shabaka.treebank.words import sentence_from_words


def unpunctuated(sentences: list[Sentence]) -> tuple[list[Word], Counter[int]]:
    """The words, and how many dependencies pass over the gap before each of their tokens."""
    words, crossing, total = [], Counter[int](), 0
    for sentence in sentences:
        own = [word for word in sentence.words if word.tokens[0].upos != "PUNCT"]
        tokens = [token for word in own for token in word.tokens]
        places = {id(token): place for place, token in enumerate(tokens, total)}
        heads = [None, *(places.get(id(token)) for token in sentence.tokens)]
        for place, token in enumerate(tokens, total):
            if (head := heads[token.head or 0]) is not None:
                crossing.update(range(min(place, head) + 1, max(place, head) + 1))
        words += [Word(word.form, word.tokens) for word in own]
        total += len(tokens)
    return words, crossing


@click.command(help=__doc__)
@click.argument("treebank", type=click.Path(exists=True))
@click.option("--words", "sizes", type=int, multiple=True, default=(10_000, 100_000))
def main(treebank: str, sizes: tuple[int, ...]) -> None:
    parser = shabaka.load(split="line")
    words, crossing = unpunctuated(list(read_conll(treebank)))
    lattice = parser.model.segmenter.tag(Lattice.from_sentence(sentence_from_words(words)))
    pieces = cut_lattice(lattice, SearchSettings().most_nodes)
    broken = [crossing[piece[0].source] for piece in pieces[1:]]
    click.echo(
        f"a cut breaks {sum(broken) / len(broken):.2f} dependencies, and "
        f"{broken.count(0) / len(broken):.0%} break none; "
        f"a cut at random breaks {crossing.total() / len(lattice.arcs):.2f}"
    )
    for size in sizes:
        text = " ".join(word.form for word in islice(cycle(words), size))
        start = time.process_time()
        format_conllu(parser(text)[0])
        seconds = time.process_time() - start
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        click.echo(f"{size} words: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
