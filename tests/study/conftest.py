import shutil

import pytest

from hettui.core.paths import sample_file


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An author's folder, which holds `data/flows.csv` and is the working one."""
    folder = tmp_path / "author"
    (folder / "data").mkdir(parents=True)
    shutil.copy(sample_file(), folder / "data/flows.csv")
    monkeypatch.chdir(folder)
    return folder
