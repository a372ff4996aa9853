"""Arrow's conversion, the careful one and Python's csv module agree, wherever a piece ends."""

import csv
import io
import random

import numpy as np
import pytest

from hettui.readers.io.text import places_of
from tests.readers.samples import repairs

NUMBERS = ["0", "7", " 12", "4294967296", "-3", "0.1", "1e-7", "1.7976931348623157e308", "", "-"]
NUMBERS += ["NaN", "Infinity", "0x1F", "+5", "0.30000000000000004", "1421927414.123456", " "]
NOTES = ["a", "", "x,y", 'say "hi"', "one\ntwo", "\n", "1,2,3\n4,5,6\n", '"\n"', "z\n" * 150 + "z"]


def number(cell):
    if cell.strip() in ("", "-"):
        return np.nan
    return int(cell, 16) if "x" in cell else float(cell)


@pytest.mark.parametrize("seed", range(12))
def test_numbers_are_those_of_float_by_either_path(load, monkeypatch, small_pieces, seed):
    monkeypatch.setattr("hettui.readers.formats.reader.HEAD_BYTES", 60)
    draw = random.Random(seed)
    rows = [[draw.choice(NUMBERS[: 2 + line // 3]) for _ in "abc"] for line in range(60)]
    text = "a,b,c,d\n" + "".join(f"{','.join(row)},x\n" for row in rows)
    quick = load(text)
    monkeypatch.setattr("hettui.readers.assembly.dataset.hint_types", lambda *_: None)
    careful = load(text)
    for flows in (quick, careful):
        expected = [list(map(number, row)) for row in rows]
        np.testing.assert_equal(flows.frame(columns=list("abc")).to_numpy(), expected)
    assert repairs(quick) == repairs(careful)


@pytest.mark.parametrize("seed", range(20))
def test_a_cell_that_spans_lines_is_read_wherever_it_falls(load, monkeypatch, small_pieces, seed):
    draw = random.Random(seed)
    monkeypatch.setattr("hettui.readers.io.text.PIECE_LINES", draw.choice([3, 1000]))
    rows = [[draw.choice(NOTES), n, draw.choice(NOTES)] for n in range(30)]
    dialect = {"delimiter": draw.choice(",;\t"), "lineterminator": draw.choice(["\n", "\r\n"])}
    csv.writer(text := io.StringIO(), **dialect).writerows([["first\nnote", "n", "last"], *rows])
    flows = load(text.getvalue())
    assert flows.features == ("first note", "n", "last")
    expected = [[a.replace("\n", " ").strip(), n, b.replace("\n", " ").strip()] for a, n, b in rows]
    assert flows.frame().fillna("").to_numpy().tolist() == expected
    heights = [1 + f"{a}{b}".count("\n") for a, _, b in rows]
    assert flows.places(slice(None))["line"].tolist() == np.cumsum([3, *heights[:-1]]).tolist()


@pytest.mark.usefixtures("small_pieces")
def test_a_stray_quote_does_not_hide_a_cell_that_spans_lines(load):
    plain = "1,a,b\n" * 30
    flows = load(f'n,x,y\n2,5" disk,b\n{plain}3,"open,b\n{plain}4,"c\nd",b\n{plain}')
    assert (len(flows), flows.values("x").to_pylist()) == (93, ['5" disk', "a", "open", "c d"])
    assert repairs(flows) == {("unclosed quote, ignored", ""): (1, 33)}


def test_bytes_are_found_across_the_blocks_of_the_scan():
    data = np.random.default_rng(0).integers(0, 40, 3_000_000, np.uint8)
    assert np.array_equal(places_of(data, 10), np.flatnonzero(data == 10))
