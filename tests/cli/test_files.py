"""The user's files: no input is overwritten, no target loses what it is, and nothing is left."""

import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import hettui
from hettui.core import saving
from hettui.core.interrupts import uninterrupted
from hettui.core.scratch import remove_abandoned, scratch_folder

CSV = "bytes,proto,label\n" + "".join(
    f"{n},tcp,{'dos' if n % 5 else 'normal'}\n" for n in range(40)
)
PROFILE = "name = 'mine'\n"
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """A folder with `flows.csv`, and a cache and a temporary folder of its own."""
    monkeypatch.chdir(tmp_path)
    Path("flows.csv").write_text(CSV)
    Path("tmp").mkdir()
    monkeypatch.setenv("HETTUI_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return tmp_path


def shell(line):
    """Run a shell line in which `hettui` is this checkout."""
    define = f'hettui() {{ "{sys.executable}" -m hettui "$@"; }}; '
    return subprocess.run(["sh", "-c", define + line], capture_output=True, text=True)


def put(name, text=CSV):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def scratch_left():
    return sorted(Path().rglob(".hettui-*"))


@pytest.mark.parametrize(
    "line",
    [
        "info flows.csv -o soft.csv",
        "info flows.csv -o hard.csv",
        "info soft.csv -o flows.csv",
        "info good -o good/deep/a.csv",
        "info flows.csv --profile profile.txt -o profile.txt",
        "rare flows.csv --profile profile.txt --rarity profile.txt",
        "flows flows.csv -o linked-profile.txt",
        "cache -o linked-profile.txt",
        "detect flows.csv --baseline good -o good/deep/a.csv",
        "detect flows.csv --baseline good --scores outside.csv",
        "detect flows.csv --baseline good --save-baseline good/deep/a.csv",
        "compare flows.csv --test good -o good/deep/a.csv",
        "compare-mappings flows.csv good -o good/deep/a.csv",
        "transfer flows.csv good -o good/deep/a.csv",
    ],
)
def test_no_input_is_overwritten(cli, line):
    Path("soft.csv").symlink_to("flows.csv")
    Path("hard.csv").hardlink_to("flows.csv")
    put("good/deep/a.csv")
    Path("good/b.csv").symlink_to(put("outside.csv").absolute())
    put("profile.txt", PROFILE)
    Path("linked-profile.txt").symlink_to(
        put(Path(os.environ["HETTUI_CONFIG_DIR"], "profiles/mine.toml"), PROFILE)
    )
    target = Path(line.split()[-1])
    before = target.read_text()
    done = cli(*line.split())
    assert (done.code, target.read_text()) == (1, before)
    assert "is an input" in done.err


def test_a_python_call_spares_the_profile_that_its_flows_were_read_with():
    for name in ("one.txt", "two.txt"):  # the same text, so the second load may be from the cache
        flows = hettui.load("flows.csv", profile=put(name, PROFILE))
        with pytest.raises(hettui.InputError, match="is an input"):
            hettui.overlap(flows, export=name)
        assert Path(name).read_text() == PROFILE


def test_a_file_on_standard_input_is_an_input():
    done = shell("hettui info - -o flows.csv < flows.csv")
    assert (done.returncode, Path("flows.csv").read_text()) == (1, CSV)
    assert "is an input" in done.stderr


@pytest.mark.parametrize("given", ["flows.csv", "- < flows.csv"])
def test_no_output_is_added_to_an_input(given):
    done = shell(f"hettui flows {given} >> flows.csv")
    assert (done.returncode, Path("flows.csv").read_text()) == (1, CSV)
    assert "is an input" in done.stderr


def test_the_shell_may_make_a_new_output_in_a_folder_of_data():
    put("good/a.csv")
    assert shell("hettui flows good --format csv > good/b.csv").returncode == 0


@pytest.mark.parametrize("words", ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/5 5>>", "log >>"])
def test_a_descriptor_is_written_as_the_shell_opened_it(words):
    log = put("log", "earlier\n")
    assert shell(f"hettui cache --format json -o {words} log").returncode == 0
    assert log.read_text().startswith("earlier\n{")


def test_two_outputs_may_share_a_device_but_not_a_file():
    Path("hard").hardlink_to(put("out"))
    saving.check_targets([Path(os.devnull)] * 2)
    with pytest.raises(hettui.SettingError, match="the same file"):
        saving.check_targets([Path("out"), Path("hard")])


@pytest.mark.parametrize("command", ["info", "convert"])
@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("x" * 300, "name too long"),
        ("x/" * 3000, "name too long"),
        ("loop", "symbolic links"),
        ("flows.csv/out", "its folder does not exist"),
        ("dangling", "its folder does not exist"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_target_is_one_line(cli, command, target, message):
    Path("loop").symlink_to("loop")
    Path("dangling").symlink_to("nowhere/out")
    done = cli(command, "flows.csv", "-o", target)
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert message in done.err


def test_what_is_read_only_is_refused(cli):
    put("out.txt", "mine").chmod(0o444)
    Path("folder").mkdir(0o555)
    assert "is read-only" in cli("info", "flows.csv", "-o", "out.txt").err
    assert "is read-only" in cli("convert", "flows.csv", "-o", "folder").err
    assert (Path("out.txt").read_text(), list(Path("folder").iterdir())) == ("mine", [])


@pytest.mark.parametrize("link", [None, "hardlink_to", "symlink_to"])
@pytest.mark.parametrize("text", ["new", "new, and longer than it was"])
def test_a_target_keeps_its_links_owner_and_mode(link, text):
    file = target = put("file", "the old text")
    file.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(file, NOBODY, NOBODY)
    if link:
        target = Path("link")
        getattr(target, link)(file)
    before = file.stat()
    saving.save_text(target, text)
    after = file.stat()
    assert file.read_text() == target.read_text() == text
    for fact in ("st_mode", "st_uid", "st_gid", "st_nlink"):
        assert getattr(after, fact) == getattr(before, fact)
    assert not scratch_left()


def test_a_full_disk_leaves_a_hard_linked_target_whole(monkeypatch):
    def fill_up(source, file):
        file.write(source.read(3))
        raise OSError(errno.ENOSPC, "")

    Path("hard").hardlink_to(put("out", "old"))
    monkeypatch.setattr(shutil, "copyfileobj", fill_up)
    with pytest.raises(hettui.InputError, match="No space left"):
        saving.save_text(Path("out"), "something longer")
    assert Path("hard").read_text() == "old"


def test_a_growing_file_gets_all_of_an_addition_or_none():
    file = put("scores", "1\n2\nhalf a li")
    saving.save_from(file, 4, b"3\n")
    assert file.read_text() == "1\n2\n3\n"
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8, limits[1]))
    try:
        for offset in (6, 0):
            with pytest.raises(hettui.InputError, match="too large"):
                saving.save_from(file, offset, b"4\n" * 10)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert file.read_text() == "1\n2\n3\n"


@pytest.mark.parametrize("name", [".", "../parts", "../link"])
def test_convert_fills_an_existing_folder_in_place(cli, monkeypatch, name):
    Path("parts").mkdir(0o700)
    Path("link").symlink_to("parts")
    before = Path("parts").stat()
    monkeypatch.chdir("parts")
    assert cli("convert", "../flows.csv", "-o", name, "--partition-rows", 30).code == 0
    after = Path("../parts").stat()
    assert (after.st_ino, after.st_mode) == (before.st_ino, before.st_mode)
    assert len(list(Path().iterdir())) == 2
    assert len(hettui.load(".")) == 40
    assert "already exists" in cli("convert", "../flows.csv", "-o", name).err


PAUSING = """
import select, sys
from hettui.cli.main import main

def pause(event, arguments):
    if event == sys.argv[1] and sys.argv[2] in str(arguments[0]):
        print("paused", flush=True)
        # A signal that comes just before one long wait would not end it.
        while not select.select([sys.stdin], [], [], 0.05)[0]:
            pass

sys.addaudithook(pause)
main(sys.argv[3:])
"""
MOMENTS = {
    "saving": "os.rename draft info flows.csv -o out/new.txt",
    "caching": "os.rename entry info flows.csv",
    "parsing": "pathlib.Path.glob .hettui- info flows.csv --no-cache",
    "converting": "os.rename partitions convert flows.csv -o out/new",
}


def paused(moment):
    """The program, stopped with work in progress on disk until its standard input is closed."""
    Path("out").mkdir(exist_ok=True)
    words = [sys.executable, "-c", PAUSING, *MOMENTS[moment].split()]
    process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"paused\n"
    assert scratch_left()
    return process


@pytest.mark.parametrize(
    ("moment", "number"),
    list(zip(MOMENTS, [signal.SIGTERM, signal.SIGHUP, signal.SIGTERM, signal.SIGINT], strict=True)),
)
def test_a_signal_leaves_nothing(moment, number):
    with paused(moment) as process:
        process.send_signal(number)
        assert process.wait() == 128 + number
    assert (scratch_left(), list(Path("out").iterdir())) == ([], [])


@pytest.mark.parametrize("moment", MOMENTS)
def test_the_next_run_clears_what_a_kill_left_and_spares_a_live_run(moment):
    other = put("other.csv")
    with paused(moment) as process:
        live = scratch_left()
        hettui.load(other)
        assert scratch_left() == live
        process.kill()
    hettui.load(other)
    assert not scratch_left()


def test_a_signal_waits_for_a_step_that_must_not_be_half_done():
    done = []

    def step():
        with uninterrupted():
            signal.raise_signal(signal.SIGINT)
            done.append("the rest")

    with pytest.raises(KeyboardInterrupt):
        step()
    assert done == ["the rest"]


def test_only_what_hettui_named_is_cleared_and_no_link_leads_elsewhere():
    with scratch_folder() as folder:
        name = folder.name
    kept = [put("tmp/.hettui-0123456789abcdef0123/mine.csv"), put("data/mine.csv")]
    Path("tmp", name).symlink_to(Path("data").absolute())
    remove_abandoned()
    assert [path.read_text() for path in kept] == [CSV, CSV]


def test_the_cache_removes_only_its_own(cli, monkeypatch):
    names = [
        "monday/a.csv",
        "draft-2/a.csv",
        "a" * 32 + "/part-0.arrow",
        "b" * 32 + "/manifest.json",
    ]
    mine = [put(f"cache/flows/{name}") for name in [*names, "loose.csv"]]
    monkeypatch.setenv("HETTUI_CACHE_GB", "0.0000001")
    assert cli("info", mine[0]).code == 0
    entry = hettui.load("flows.csv").store.batches.folder
    shutil.copytree(entry, "copy")
    Path("cache/flows", "c" * 32).symlink_to(Path("copy").absolute())
    mine.append(put(entry / "notes.csv"))
    assert "cleared 1 dataset," in cli("cache", "clear").err
    assert [path.read_text() for path in mine] == [CSV] * len(mine)
    assert Path("copy/manifest.json").exists()


def test_a_cache_inside_the_data_is_not_read_as_data():
    put("cache/flows/monday/a.csv")
    first, second = (hettui.load("cache") for _ in range(2))
    assert (second.origin, len(second)) == (first.origin, 40)


def test_a_full_cache_is_done_without(monkeypatch, here):
    write_bytes = Path.write_bytes

    def full_in_the_cache(path, content):
        if path.is_relative_to(here / "cache"):
            raise OSError(errno.ENOSPC, "")
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", full_in_the_cache)
    assert len(hettui.load("flows.csv")) == 40
    assert not scratch_left()


AS_NOBODY = f"""
import os, sys
from hettui.cli.main import main

def run(line):
    try:
        main(line.split())
    except SystemExit as end:
        return end.code or 0

for line in ("info flows.csv -o root.txt", "cache -o root.txt"):
    run(line)  # imports everything, since the install may be closed to others
os.setgid({NOBODY})
os.setuid({NOBODY})
print(*map(run, sys.argv[1:]))
"""


@as_root
def test_as_another_user(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.chdir(folder)
        Path().chmod(0o1777)
        for name in ("HETTUI_CACHE_DIR", "HETTUI_CONFIG_DIR"):
            monkeypatch.setenv(name, f"{folder}/{name}")
        monkeypatch.setenv("TMPDIR", folder)
        put("flows.csv")
        put("closed/a.txt").parent.chmod(0o700)
        put("fixed/shared.txt").chmod(0o666)
        lines = {
            "info flows.csv -o mine.txt": 0,
            "cache clear -o mine.txt": 0,
            "info flows.csv -o fixed/shared.txt": 0,
            "info flows.csv -o fixed/new.txt": 1,
            "info flows.csv -o closed/a.txt": 1,
            "info flows.csv -o root.txt": 1,
        }
        words = [sys.executable, "-c", AS_NOBODY, *lines]
        done = subprocess.run(words, capture_output=True, text=True)
        assert list(map(int, done.stdout.split())) == list(lines.values()), done.stderr
        assert Path("fixed/shared.txt").stat().st_uid == 0
        assert Path("fixed/shared.txt").read_text() != CSV
        assert len(list(Path("HETTUI_CACHE_DIR/flows").iterdir())) == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is full")
@pytest.mark.parametrize("redirect", ["> /dev/full", ">&-"])
@pytest.mark.parametrize("words", ["--help", "--version", "map -h", "cache", "sample --rows 100"])
def test_a_full_or_closed_standard_output_is_one_line(words, redirect):
    done = shell(f"hettui {words} {redirect}")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "the output cannot be written" in done.stderr


def test_closed_streams_do_not_matter_to_a_command_that_writes_a_file():
    assert shell("hettui info flows.csv -o out.json <&- >&- 2>&-").returncode == 0
    assert Path("out.json").read_text().startswith("{")


def test_a_reader_that_stops_early_ends_the_command_quietly():
    done = shell("hettui sample --rows 20000 | head -1")
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def test_a_table_has_plain_rules_on_an_ascii_output():
    done = shell("export PYTHONIOENCODING=ascii; hettui flows flows.csv")
    assert "-----" in done.stdout
    assert "\\u" not in done.stdout
