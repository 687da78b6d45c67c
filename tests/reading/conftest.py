import warnings

import pytest

from chronocli.errors import ChronoWarning


@pytest.fixture(autouse=True)
def no_unexpected_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error", ChronoWarning)
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes, and gives the path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
