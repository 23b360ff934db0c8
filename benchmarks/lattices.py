"""Time the way from raw text to weighted lattices, on one thread, once the model is loaded."""

import resource
import time
from itertools import islice

import click

import shabaka
from shabaka.stages.stage import ParsingBatch
from shabaka.treebank.files import read_lines


@click.command(help=__doc__)
@click.argument("text", type=click.Path(exists=True))
@click.option("--words", "limit", default=1_000_000, help="Stop after this many.")
@click.option("--camel-db", help="Use CAMeL, with this database.")
def main(text: str, limit: int, camel_db: str | None) -> None:
    parser = shabaka.load(analyzer="camel" if camel_db else "builtin", camel_db=camel_db)
    start, words = time.process_time(), 0
    source = read_lines(text)
    while lines := list(islice(source, 200)):
        batch = ParsingBatch.of_words([each for line in lines for each in parser.split(line, 0)])
        words += sum(len(done.words.forms) for done in parser.words_to_lattices.run(batch))
        if words >= limit:
            break
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    click.echo(f"{words} words, {words / seconds:.0f} a second, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
