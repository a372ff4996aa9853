"""Tables fit the page, as pdfLaTeX itself judges."""

import re
import shutil
import string
import subprocess

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.views.document import Blocks, Table, View, table_view
from hettui.views.notebook import view_of
from tests.views.rendering import render
from tests.views.test_formats import AWKWARD

LETTERS = string.printable[:95] + "ÆæßÿÀ°±µ·–—’“”…→σε−≤≥≈×†✓▁█░▓攻"


def latex_of(frame, text="Title"):
    return render(View(text, {"File": text}, (Table(text, frame, text),), {}, (text,)), "latex")


def random_frame(random):
    def text(most):
        return "".join(random.choice(list(LETTERS + " " * 8), random.integers(1, most)))

    widths = random.choice([3, 12, 40, 150], random.integers(1, 9))
    return pd.DataFrame({text(30): [text(most) for _ in range(4)] for most in widths})


@pytest.fixture(scope="module")
def fragments():
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.integers(10**9, size=(120, 12))).add_prefix("a_long_heading_")
    sample = hettui.sample_file()
    return [
        render(view_of(hettui.info(sample)), "latex"),
        render(view_of(hettui.map(sample)), "latex"),
        latex_of(pd.DataFrame({"text": AWKWARD, "n": 1.5}), "".join(AWKWARD)),
        latex_of(numbers, "/a/long/path" * 12),
        latex_of(pd.DataFrame({"n": range(3000)})),  # more floats than LaTeX can keep waiting
        latex_of(pd.DataFrame({"taller than a page": ["word " * 2000]})),
        *(latex_of(pd.DataFrame({"a": [letter * 150]})) for letter in LETTERS),
        *(latex_of(random_frame(random)) for _ in range(20)),
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("options", ["10pt", "12pt,twocolumn"])
def test_everything_fits_an_article_with_no_package(tmp_path, fragments, options):
    body = "\\clearpage\n".join(fragments)
    source = rf"\documentclass[{options}]{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "page.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "-draftmode", "page"]
    code = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
    log = (tmp_path / "page.log").read_text("latin-1")
    assert (code, re.findall("^!.*|Overfull.*|Float too large.*", log, re.MULTILINE)) == (0, [])


def test_a_divided_table_keeps_every_number_whole_beside_its_row_and_has_one_label():
    frame = pd.DataFrame(10**12 + np.arange(1100 * 9).reshape(-1, 9), columns=list("abcdefghi"))
    written = render(table_view("T", Blocks(lambda rows: frame[rows], *frame.shape)), "latex")
    found = {}
    for line in re.findall(r"^(\d.*) \\\\$", written, re.MULTILINE):
        first, *rest = map(int, line.split(" & "))
        found.setdefault(first, [first]).extend(rest)
    assert list(found.values()) == frame.to_numpy().tolist()
    assert written.count(r"\label") == written.count(r"\caption") == 1


def test_a_transfer_tables_shades_are_drawn_and_not_spelled():
    written = latex_of(pd.DataFrame({"auc": ["░.85", "▒.70", "▓.60", "█.50"]}))
    widths = re.findall(r"\\rule\{([\d.]+)pt\}", written)
    assert list(map(float, widths)) == [0.75, 1.5, 2.25, 3]


def test_only_a_table_wider_than_a_column_spans_two():
    assert r"\begin{table}" in latex_of(pd.DataFrame({"a": ["short"]}))
    assert r"\begin{table*}" in latex_of(pd.DataFrame({"a": ["a long sentence " * 9]}))
