from pathlib import Path

import pytest
from click.testing import CliRunner

from shabaka.cli import shabaka

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="session")
def corpora():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the corpora in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def fixtures():
    return FIXTURES


@pytest.fixture(scope="session")
def run():
    """Run a command line, which must end with `status` and never with a traceback."""

    def run(*arguments, stdin=None, status=0):
        arguments = list(map(str, arguments))
        result = CliRunner().invoke(shabaka, arguments, stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def arabic_model(run, tmp_path_factory):
    """Every stage, from ten trees in the PATB's style."""
    path = tmp_path_factory.mktemp("models") / "arabic.shabaka"
    run("train", "all", FIXTURES / "tiny.ptb", "-o", path, "--cycles", 1, "--threads", 1)
    return path


@pytest.fixture(scope="session")
def latin_model(run, tmp_path_factory):
    """A grammar alone, of English."""
    path = tmp_path_factory.mktemp("models") / "latin.shabaka"
    run("train", "grammar", FIXTURES / "latin.ptb", "-o", path, "--cycles", 1, "--threads", 1)
    return path


@pytest.fixture(scope="session")
def encoder_model(run, tmp_path_factory):
    """Every stage and the encoder, from a few UD trees and those ten."""
    pytest.importorskip("torch", reason="needs the extra train")
    path = tmp_path_factory.mktemp("models") / "encoder.shabaka"
    files = FIXTURES / "ud.conllu", FIXTURES / "tiny.ptb"
    options = "--encoder", "--epochs", 60, "--cycles", 1, "--threads", 1
    run("train", "all", *files, "-o", path, *options)
    return path
