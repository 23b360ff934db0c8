"""A stream of items on a Dask cluster. Only the client reads the input and writes the output."""

import logging
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from shabaka.corpus.items import Item, size
from shabaka.corpus.jobs import Job, Output
from shabaka.corpus.parallel import SETTINGS, Outcome, chunked, in_order, run_chunk
from shabaka.corpus.shards import Shards
from shabaka.storage.checkpoint import exclusive
from shabaka.treebank.errors import InputError, Place

try:
    import distributed
except ImportError:
    raise InputError("--scheduler needs Dask; run pip install 'dask[distributed]'") from None

RELEASE = version("shabaka")


@contextmanager
def run_on_cluster(
    job: Job,
    items: Iterable[Item],
    address: str,
    folder: Path,
    options: object,
    report: Callable[[list[Output]], object],
    warn: Callable[[str], None],
) -> Iterator[Iterator[str]]:
    """Make the missing shards and give the texts of all. They are removed once those are used."""
    origin = job.parser.model.origin
    with exclusive(folder):
        shards = Shards(folder, (RELEASE, origin and origin.digest, options))
        for outputs in _add_shards(job, items, address, shards, warn):
            report(outputs)
        yield shards.texts()
        shards.remove()


def _add_shards(
    job: Job, items: Iterable[Item], address: str, shards: Shards, warn: Callable[[str], None]
) -> Iterator[list[Output]]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # A failure gets one message.
    recipe = pickle.dumps(job)
    sources: deque[str] = deque()

    def futures(client: Any) -> Iterator[Any]:
        for source, chunk in shards.remaining(_whole_shards(items)):
            sources.append(source)
            # As bytes, which Dask does not search for futures.
            yield client.submit(parse_shard, RELEASE, recipe, pickle.dumps(chunk), pure=False)

    def has_room(pending: int) -> bool:
        return pending < SETTINGS.shards_ahead * max(sum(client.nthreads().values()), 1)

    with closing(_connect(address)) as client:
        if shards.count:
            warn(f"resuming after shard {shards.count} in {shards.folder}")
        try:
            if not client.nthreads():
                warn("the cluster has no workers yet; waiting for some")
            for outputs, failure in in_order(futures(client), has_room):
                if failure:
                    raise failure
                shards.add(outputs, sources.popleft())
                yield outputs
        except distributed.KilledWorker:
            raise _failure(
                "a shard killed several workers; give them more memory", address
            ) from None
        except ModuleNotFoundError as error:
            raise _failure(f"a worker lacks {error.name}; install it there", address) from None
        except Exception:
            if client.status == "running" and not client.scheduler_comm.comm.closed():
                raise
            raise _failure("the scheduler is gone; start it again", address) from None


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"no Dask scheduler answers ({error}); give the address that `dask scheduler` prints",
            Place(address),
        ) from None


def _failure(cause_and_remedy: str, address: str) -> InputError:
    return InputError(f"{cause_and_remedy}, and repeat the command to resume", Place(address))


def _whole_shards(items: Iterable[Item]) -> Iterator[list[Item]]:
    """A shard that bad input cut short is dropped, so that the mended file can be resumed."""
    chunks = chunked(items, size, lambda filled: filled >= SETTINGS.shard_size)
    for chunk, filled in chunks:
        if filled < SETTINGS.shard_size:
            next(chunks, None)  # The end, or the error.
        yield chunk


def parse_shard(release: str, recipe: bytes, chunk: bytes) -> Outcome[Output]:
    if release != RELEASE:
        raise InputError(f"a worker has Shabaka {RELEASE}, not {release}; install the same there")
    return run_chunk(pickle.loads(recipe), pickle.loads(chunk))
