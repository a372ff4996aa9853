import os
import signal
import tempfile
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from tests.real_data import SHARED

os.environ.pop("NO_COLOR", None)
# Test processes share the cores, and spinning OpenMP threads then slow each other tenfold.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A background job, or nohup, would pass these on as ignored to the processes that tests stop.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_cache():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for name in ("CACHE", "CONFIG", "STATE"):
            patch.setenv(f"HETTUI_{name}_DIR", f"{folder}/{name.lower()}")
        yield


@pytest.fixture(autouse=True)
def private_config_and_state(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HETTUI_CONFIG_DIR", str(folder / "config"))
    monkeypatch.setenv("HETTUI_STATE_DIR", str(folder / "state"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and expected results, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        reason = f"no real data in {SHARED}; point HETTUI_SHARED at it"
        (pytest.fail if os.environ.get("HETTUI_REQUIRE_SHARED") else pytest.skip)(reason)
    return SHARED


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a `hettui` command in this process."""
    from hettui.cli.main import main

    def run(*words):
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in words])
        return Finished(ended.value.code or 0, *capsys.readouterr())

    return run
