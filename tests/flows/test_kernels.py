import os
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core import event

from hettui.core.kernels import kernel, primitives
from hettui.core.kernels.cache import kernel_folder
from hettui.core.progress import stage_now

CALLER = """
from hettui.core.kernels import kernel
import callee

@kernel
def outer(number):
    return callee.stepped(number)
"""
CALLEE = """
from hettui.core.kernels import kernel
from constants import STEP

@kernel
def stepped(number):
    return number + STEP
"""
SCRIPT = """
import caller, numba.core.event
with numba.core.event.install_recorder("numba:compile") as seen:
    print(caller.outer(1), "compiled" if seen.buffer else "loaded")
"""
A, B, C = ("a" * 16, "b" * 16, "c" * 16)


class Line(NamedTuple):
    slope: float
    offset: int


@kernel
def apply(line, cells):
    if not line.slope:
        raise ValueError("the line is flat")
    for row in range(len(cells)):
        cells[row] = line.slope * cells[row] + line.offset
    return len(cells), cells[0]


@kernel
def count_zeros(word):
    return primitives.leading_zeros(word), primitives.trailing_zeros(word)


@pytest.fixture
def run_script(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE)
    (tmp_path / "constants.py").write_text("STEP = 1")

    def run(script=SCRIPT, **variables):
        env = {**os.environ, "HETTUI_CACHE_DIR": str(tmp_path / "cache"), **variables}
        words = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(words, cwd=tmp_path, env=env, text=True).split()

    return run


def new_kernels(folder, source):
    """The names that `source` defines, as a module that was never compiled."""
    (folder / "new.py").write_text(source)
    names = {"kernel": kernel, "__name__": __name__}
    exec(compile(source, folder / "new.py", "exec"), names)
    return names


def test_a_kernel_does_what_its_python_does():
    ours, plain = np.arange(5.0), np.arange(5.0)
    assert apply(Line(-0.25, -3), ours) == apply.function(Line(-0.25, -3), plain) == (5, -3)
    assert ours.tolist() == plain.tolist()


@pytest.mark.parametrize("function", [count_zeros, count_zeros.function])
def test_bit_counts_agree_in_and_out_of_a_kernel(function):
    words = np.array([0, 1, 40, 2**63], np.uint64)
    assert [function(word) for word in words] == [(64, 64), (63, 0), (58, 3), (0, 63)]


def test_an_error_keeps_its_message():
    with pytest.raises(ValueError, match="the line is flat"):
        apply(Line(0.0, 1), np.zeros(1))


def test_a_read_only_array_is_never_written():
    cells = np.frombuffer(bytes(8))
    with pytest.raises(numba.TypingError, match="readonly"):
        apply(Line(1.0, 1), cells)
    assert cells.tolist() == [0]


def test_a_kernel_is_compiled_again_only_when_its_source_changes(run_script, tmp_path):
    assert run_script() == ["2", "compiled"]
    (tmp_path / "constants.py").write_text("STEP = 1\nUNRELATED = 2")
    assert run_script(HETTUI_CACHE_DIR=str(tmp_path / "fresh")) == ["2", "loaded"]
    (tmp_path / "constants.py").write_text("STEP = 5")
    upgrade = f"import caller; open('callee.py', 'w').write({CALLEE.replace('+', '-')!r})"
    assert run_script(upgrade + SCRIPT) == ["6", "compiled"]
    assert run_script() == ["-4", "compiled"]
    assert len(list(tmp_path.glob("__pycache__/*"))) == 1


def test_the_last_digit_of_a_constant_array_counts(tmp_path):
    source = "import numpy\nSTEP = numpy.array([{}.0])\n@kernel\ndef step(): return STEP[0]"
    names = new_kernels(tmp_path, source.format(10**15))
    assert names["step"]() == 10**15
    names["STEP"] += 1
    assert kernel(names["step"].function)() == 10**15 + 1


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_discarded(tmp_path, ending):
    source = "@kernel\ndef seven(): return 7"
    new_kernels(tmp_path, source)["seven"]()
    (stored,) = tmp_path.rglob(f"*.{ending}")
    stored.write_bytes(damaged := stored.read_bytes()[:-20])
    assert new_kernels(tmp_path, source)["seven"]() == 7
    assert not stored.exists() or stored.read_bytes() != damaged


def test_a_cached_kernel_does_not_skip_bounds_checks(run_script, tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.replace("number + STEP", "number[STEP]"))
    script = (
        "import caller, numpy\n"
        "try: print(caller.outer(numpy.arange(2)[:1]))\n"
        "except IndexError: print('caught')"
    )
    assert [run_script(script, NUMBA_BOUNDSCHECK=on) for on in "01"] == [["1"], ["caught"]]


def test_a_read_only_install_uses_the_cache_or_else_nothing(tmp_path, monkeypatch):
    source = "@kernel\ndef seven(): return 7"
    (tmp_path / "__pycache__").touch()
    for cache, files in [("__pycache__/cache", 0), ("cache", 1)]:
        monkeypatch.setenv("HETTUI_CACHE_DIR", str(tmp_path / cache))
        assert new_kernels(tmp_path, source)["seven"]() == 7
        assert len(list(tmp_path.rglob("*.nbc"))) == files


def test_no_folder_of_another_user_is_used(tmp_path, monkeypatch):
    monkeypatch.setenv("HETTUI_CACHE_DIR", str(tmp_path / "cache"))
    assert kernel_folder(tmp_path / "new.py", "seven", A, B)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert kernel_folder(tmp_path / "new.py", "seven", A, B) is None


def test_only_replaced_and_idle_kernels_are_pruned(tmp_path):
    def made(name, variant, version):
        folder = kernel_folder(tmp_path / "new.py", name, variant, version)
        (folder / "code.nbc").touch()
        return folder

    replaced, other_variant = made("seven", A, A), made("seven", B, A)
    idle, shared = made("eight", A, A), made("nine", A, A)
    foreign = replaced.with_name("notes")
    foreign.mkdir()
    for file in (foreign / "code.nbc", shared / "flows.csv"):
        file.touch()
    for folder in (idle, shared, foreign):
        os.utime(folder, (0, 0))
    new = made("seven", A, C)
    assert set(new.parent.iterdir()) == {new, other_variant, shared, foreign}
    assert [file.name for file in (*shared.iterdir(), *foreign.iterdir())] == [
        "flows.csv",
        "code.nbc",
    ]


def test_a_users_own_numba_settings_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "theirs"))
    before = dict(vars(numba.config)), dict(os.environ)
    new_kernels(tmp_path, "@kernel\ndef seven(): return 7")["seven"]()
    assert (dict(vars(numba.config)), dict(os.environ)) == before
    assert not (tmp_path / "theirs").exists()


def test_a_callee_is_compiled_once_and_progress_names_the_wait(tmp_path):
    source = (
        "@kernel\ndef inner(n): return n + 1\n"
        "@kernel\ndef middle(n): return inner(n) + inner(2)\n"
        "@kernel\ndef outer(n): return middle(n) + inner(1)"
    )
    seen = []

    class Watcher(event.Listener):
        def on_start(self, compilation):
            seen.append((compilation.data["dispatcher"].__name__, stage_now("Replaying")))

        def on_end(self, compilation):
            pass

    count_zeros(np.uint64(1))  # so that hettui's own listener comes first
    with event.install_listener("numba:compile", Watcher()):
        assert new_kernels(tmp_path, source)["outer"](0) == 6
    assert seen == [(name, "Compiling, first run only") for name in ("outer", "middle", "inner")]
    assert stage_now("Replaying") == "Replaying"


def test_no_kernel_of_a_command_has_two_signatures(tmp_path):
    """Each costs a first run its compile time again. The second read maps read-only arrays."""
    script = """if True:
        import gc, hettui
        from hettui.core.kernels import Kernel

        for where in (None, None, "proto=tcp"):
            flows = hettui.load(hettui.sample_file(), where=where)
            for analysis in (hettui.map, hettui.replay, hettui.rare, hettui.detect):
                analysis(flows)
        hettui.explain(flows, hettui.map(flows).measures.attacks[0])
        hettui.firmness(flows, resamples=2)
        hettui.map(flows, rule="permutation", permutations=19)
        for one in gc.get_objects():
            if type(one) is Kernel and one._compiled:
                print(one.__name__, len(one._compiled.signatures))
    """
    env = {**os.environ, "HETTUI_CACHE_DIR": str(tmp_path)}
    lines = subprocess.check_output([sys.executable, "-c", script], env=env, text=True).splitlines()
    assert "_count 1" in lines
    assert [line for line in lines if not line.endswith(" 1")] == []
