import errno
import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import hettui
from hettui import Cancelled, InputError
from tests.readers.samples import clean, content, csv


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("HETTUI_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: sorted((tmp_path / "cache" / "flows").glob("*"))


def test_a_second_load_parses_nothing_and_imports_no_format(write, entries):
    first = hettui.load(path := write("title\n" + csv()))
    again = hettui.load(path, progress=lambda *_: pytest.fail("it was read again"))
    assert (content(again), again.origin, again.columns) == (clean(), first.origin, first.columns)
    assert content(pickle.loads(pickle.dumps(first))) == clean()
    assert entries()[0].stat().st_mode & 0o777 == 0o700
    script = f"import hettui, sys; hettui.load({str(path)!r}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"hettui.readers.formats", "numba", "charset_normalizer", "sklearn"} & set(modules)


def test_it_is_never_stale(write, entries):
    path = write("n,label\n1,a\n")
    before = path.stat()
    hettui.load(path)
    os.utime(write("n,label\n2,a\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert hettui.load(path).frame()["n"].tolist() == [2]
    assert hettui.load(path, normal="a").classes.names == ("normal",)
    for name in ("one", "two"):
        assert hettui.load(path, profile=write(f"name = '{name}'", "p.toml")).origin.format == name


@pytest.mark.parametrize("name", ["part-0.arrow", "values-0.arrow", "manifest.json"])
@pytest.mark.parametrize("damage", ["flipped", "emptied", "removed"])
def test_a_damaged_entry_is_rebuilt(write, entries, name, damage):
    hettui.load(path := write(csv()))
    file = entries()[0] / name
    whole = file.read_bytes()
    file.unlink()
    if damage != "removed":
        file.write_bytes(b"" if damage == "emptied" else whole[:-40] + b"9" + whole[-39:])
    assert content(hettui.load(path)) == clean()
    assert file.stat().st_size == len(whole)


def test_the_entry_used_longest_ago_goes_first(write, entries, monkeypatch):
    paths, made = [write(csv(), f"{n}.csv") for n in range(3)], []
    for age, path in enumerate(paths[:2]):
        made.append(hettui.load(path).store.batches.folder)
        os.utime(made[-1], (age, age))
    size = sum(file.stat().st_size for file in made[0].iterdir())
    monkeypatch.setenv("HETTUI_CACHE_GB", str(2.5 * size / 1e9))
    hettui.load(paths[0])
    newest = hettui.load(paths[2]).store.batches.folder
    assert entries() == sorted([made[0], newest])


def test_nothing_is_left_by_no_cache_a_cancel_or_a_full_disk(write, entries, monkeypatch):
    def cancel(stage, *_):
        if stage == "Indexing":
            raise Cancelled

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = write(csv())
    assert content(hettui.load(path, no_cache=True)) == clean()
    with pytest.raises(Cancelled):
        hettui.load(path, progress=cancel)
    monkeypatch.setattr("hettui.readers.cache.writers.as_file", full)
    with pytest.raises(InputError, match="no room"):
        hettui.load(path)
    assert not entries()


def test_loads_at_once_share_one_entry(write, entries):
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(hettui.load, [write(csv())] * 4))
    assert [content(flows) for flows in loaded] == [clean()] * 4
    assert len(entries()) == 1


def test_a_killed_load_leaves_nothing_and_a_live_one_is_left_alone(cli, write, entries):
    script = """
import hettui, sys
hettui.load(sys.argv[1], progress=lambda stage, *_: stage == "Indexing" and input("paused\\n"))
"""
    words = [sys.executable, "-c", script, path := write(csv())]
    for tidy in (lambda: cli("cache"), lambda: hettui.load(path)):
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as loading:
            assert loading.stdout.readline() == b"paused\n"
            (draft,) = entries()
            assert content(hettui.load(path)) == clean()  # two processes, one file
            assert len(json.loads(cli("cache", "--format=json").out)["entries"]) == 1
            assert "cleared 1 dataset," in cli("cache", "clear").err
            assert list(draft.iterdir())
            loading.kill()
        tidy()
        assert not draft.exists()


def test_a_cache_that_cannot_be_written_is_done_without(write, monkeypatch):
    monkeypatch.setenv("HETTUI_CACHE_DIR", str(write("", "file") / "cache"))
    assert content(hettui.load(write(csv()))) == clean()
