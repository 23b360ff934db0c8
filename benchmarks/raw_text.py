"""Parse raw text with `shabaka parse`, and print its speed, memory and scores by `udeval`.

Options that this script does not know go to `shabaka parse`.
"""

import tempfile
from pathlib import Path

import click
from timing import SHABAKA, measure
from udtools.udeval import evaluate, load_conllu_file

from shabaka.conversion import with_catib
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.files import read_lines
from shabaka.treebank.reading import read_treebank


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("text", type=click.Path(exists=True))
@click.argument("gold", type=click.Path(exists=True))
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(text: str, gold: str, options: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as name:
        output, ud, catib, log = (Path(name, file) for file in ("output", "ud", "catib", "log"))
        cost = measure([*SHABAKA, "parse", text, "--threads", 1, "-o", output, *options], log)
        parsed = read_treebank([output]).sentences
        tokens = sum(len(sentence.tokens) for sentence in parsed)
        fallbacks = sum("fallback" in sentence.comments for sentence in parsed)
        click.echo(f"{len(parsed)} sentences, {tokens} tokens, {fallbacks} fallbacks")
        click.echo(f"{tokens / cost.seconds:.0f} tokens/s, {cost.megabytes:.0f} MB")

        ud.write_text("".join(read_lines(gold)), "utf-8")
        converted = (with_catib(sentence, "ud") for sentence in read_treebank([gold]).sentences)
        catib.write_text("".join(map(format_conllu, converted)), "utf-8")
        for path, metrics in ((ud, "Sentences Words UPOS UFeats"), (catib, "XPOS UAS LAS")):
            scores = evaluate(load_conllu_file(str(path)), load_conllu_file(str(output)))
            figures = (f"{metric} {100 * scores[metric].f1:.2f}" for metric in metrics.split())
            click.echo(f"against {path.name}: {', '.join(figures)}")


if __name__ == "__main__":
    main()
