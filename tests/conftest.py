from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def corpora():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the corpora in ../shared/data")
    return SHARED_DATA
