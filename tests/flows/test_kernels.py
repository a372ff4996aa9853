import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from hettui.core.kernels import compiler, kernel, primitives
from hettui.core.progress import stage_now

MODULE = """
from hettui.core.kernels import kernel
from constants import STEP

@kernel
def stepped(number):
    return number + STEP

@kernel
def outer(number):
    return stepped(number)
"""
SCRIPT = "import sys, loops; print(loops.outer(1), 'numba' in sys.modules)"


class Line(NamedTuple):
    slope: float
    offset: int
    negated: bool


@kernel
def apply(line, cells, out):
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            value = line.slope * cells[row, column] + line.offset
            out[row]["total"] += -value if line.negated else value
    return len(out)


@kernel
def count_zeros(words, out):
    for at, word in enumerate(words):
        out[at, 0], out[at, 1] = primitives.leading_zeros(word), primitives.trailing_zeros(word)


@pytest.fixture
def run_script(tmp_path):
    (tmp_path / "loops.py").write_text(MODULE)
    (tmp_path / "constants.py").write_text("STEP = 1")

    def run(script=SCRIPT, **variables):
        env = {**os.environ, "HETTUI_CACHE_DIR": str(tmp_path / "cache"), **variables}
        words = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(words, cwd=tmp_path, env=env, text=True).split()

    return run


@pytest.mark.parametrize("negated", [False, True])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-2, 1:], np.s_[:0]])
def test_a_kernel_does_what_its_python_does(view, negated):
    cells = np.arange(-10, 10, dtype=np.int16).reshape(5, 4)[view]
    ours, plain = (np.zeros(len(cells), [("flag", "?"), ("total", "f8")]) for _ in range(2))
    line = Line(-0.25, -3, negated)
    assert apply(line, cells, ours) == apply.function(line, cells, plain) == len(cells)
    assert ours.tolist() == plain.tolist()


def test_bit_counts_agree_in_and_out_of_a_kernel():
    words = np.array([0, 1, 40, 2**63], np.uint64)
    for function in (count_zeros, count_zeros.function):
        function(words, out := np.zeros((4, 2), int))
        assert out.tolist() == [[64, 64], [63, 0], [58, 3], [0, 63]]


def test_matching_bytes_agree_in_and_out_of_a_kernel():
    @kernel
    def match(letters, out):
        out[0] = primitives.matching_bytes(letters, 1, 255)
        out[1] = primitives.bit_count(out[0])

    letters = np.isin(np.arange(66), [0, 1, 4, 64, 65]).astype(np.uint8) * 255
    for function in (match, match.function):
        function(letters, out := np.zeros(2, np.uint64))
        assert out.tolist() == [1 + 8 + 2**63, 3]


def test_a_failure_is_not_swallowed():
    @kernel
    def stride(step):
        return len(range(0, 10, step))

    assert stride(5) == 2
    with pytest.raises(RuntimeError, match="stride"):
        stride(0)


def test_a_second_process_needs_no_numba_until_something_changes(run_script, tmp_path):
    assert run_script() == ["2", "True"]
    assert run_script() == ["2", "False"]
    (tmp_path / "constants.py").write_text("STEP = 5")
    assert run_script() == ["6", "True"]
    (stored,) = tmp_path.glob("__pycache__/*.kernel")
    stored.write_bytes(stored.read_bytes()[:-20])
    assert run_script() == ["6", "True"]


def test_an_upgrade_under_a_running_process_leaves_no_stale_code(run_script, tmp_path):
    upgrade = f"open('loops.py', 'w').write({MODULE.replace('+', '-')!r})"
    assert run_script(f"import loops; {upgrade}; {SCRIPT}") == ["2", "True"]
    assert run_script() == ["0", "True"]


def test_the_last_digit_of_a_constant_array_counts(run_script, tmp_path):
    (tmp_path / "loops.py").write_text(MODULE.replace("+ STEP", "+ int(STEP[0])"))
    for step in (10**15, 10**15 + 1):
        (tmp_path / "constants.py").write_text(f"import numpy; STEP = numpy.array([{step}.0])")
        assert run_script() == [str(1 + step), "True"]


def test_bounds_checks_can_be_asked_for_and_are_not_kept(run_script, tmp_path):
    (tmp_path / "loops.py").write_text(MODULE.replace("number + STEP", "int(number[STEP])"))
    script = (
        "import loops, numpy\n"
        "try: print(loops.outer(numpy.arange(2)[:1]))\n"
        "except RuntimeError: print('caught')"
    )
    found = [run_script(script, NUMBA_BOUNDSCHECK=on) for on in "10"]
    assert found == [["caught"], ["1"]]


def test_an_install_that_cannot_be_written_keeps_its_kernels_in_the_cache(run_script, tmp_path):
    (tmp_path / "__pycache__").touch()
    assert [run_script(), run_script()] == [["2", "True"], ["2", "False"]]
    assert len(list(tmp_path.glob("cache/kernels/*.kernel"))) == 1


def test_progress_names_a_compilation_while_it_lasts(monkeypatch, tmp_path):
    seen, llvm_ir = [], compiler.llvm_ir
    monkeypatch.setattr(
        compiler, "llvm_ir", lambda *given: seen.append(stage_now("Replaying")) or llvm_ir(*given)
    )
    source = tmp_path / "new.py"
    source.write_text("lambda: 7")
    assert kernel(eval(compile(source.read_text(), source, "eval")))() == 7
    assert (seen, stage_now("Replaying")) == (["Compiling, first run only"], "Replaying")
