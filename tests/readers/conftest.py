import pytest

import hettui


@pytest.fixture
def write(tmp_path):
    def written(content, name="flows.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written


@pytest.fixture
def load(write):
    return lambda content, **options: hettui.load(write(content), no_cache=True, **options)


@pytest.fixture
def small_pieces(monkeypatch):
    """Cut every file into pieces of a few lines."""
    monkeypatch.setattr("hettui.readers.formats.reader.PIECE_BYTES", 150)
    monkeypatch.setattr("hettui.readers.formats.reader._PIECE_BYTES_PER_COLUMN", 0)
