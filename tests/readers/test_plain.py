import csv
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hettui.readers.io.text import Lines
from hettui.readers.plain.marks import places_of
from hettui.readers.plain.splitting import NUMBER, TEXT, WHOLE, Dialect, split_plain

DIALECT = Dialect.of(",", '"', ("", "-", "(empty)"))
LEAD = "1234567890" * 6
"""Cells at the very start of a piece are read in another way."""


def split(lines, kinds, end="\n"):
    data = "".join(line + end for line in lines).encode()
    columns = split_plain(Lines.of(data, 1), DIALECT, kinds, data.count(b'"'))
    return columns and [column and column.to_pylist() for column in columns]


def written_number(draw):
    whole, fraction = ("".join(draw.choices("0123456789", k=draw.randrange(9))) for _ in range(2))
    digits = draw.choice([whole + fraction, f"{whole[:7]}.{fraction}"]).rstrip(".") or "0."
    if len(digits) < 15 and draw.random() < 0.3:
        digits += draw.choice(["e5", "E+07", "e-03", ""])
    return draw.choice(["", "", "", "-", "  "]) * (len(digits) < 16) + digits


@pytest.mark.parametrize("seed", range(5))
def test_numbers_are_those_of_float_to_the_last_bit(seed):
    draw = random.Random(seed)
    cells = [written_number(draw) for _ in range(20_000)]
    if seed % 2:  # so that whole tiles hold only short whole numbers
        cells.sort(key=lambda cell: (not cell.isdigit(), len(cell)))
    found = split([f"{draw.choice(['7', '.', 'é'])},{cell}" for cell in cells], [TEXT, NUMBER])[1]
    assert np.array(found).tobytes() == np.array([float(cell) for cell in cells]).tobytes()


def test_floats_written_in_full_come_back_the_same():
    random_ = np.random.default_rng(0)
    numbers = (1 + random_.random(50_000)) * 10.0 ** random_.integers(-5, 15, 50_000)
    for written in (repr, "{:.16e}".format, "{:.17e}".format):
        assert split([written(x) for x in numbers.tolist()], [NUMBER]) == [numbers.tolist()]


def test_texts_that_share_their_ends_or_their_hash_stay_apart():
    draw = random.Random(0)
    words = [
        "".join(draw.choices("ab", k=draw.randrange(1, 26))) + "c" * draw.choice([0, 0, 50])
        for _ in range(6_000)
    ]
    cells = draw.choices(words, k=60_000)
    assert split(cells, [TEXT]) == [cells]


@given(
    cell=st.text("0123456789" * 2 + ".-+e E/:x_é", min_size=1, max_size=22),
    lead=st.sampled_from(["", LEAD]),
)
def test_a_cell_is_read_exactly_or_not_at_all(cell, lead):
    for text in {cell[:length] for length in range(1, len(cell) + 1)}:
        found = split([f"{lead},{text}"], [TEXT, NUMBER])[1]
        assert found is None or found == [None if text.strip() in "-" else float(text)]


@pytest.mark.parametrize(
    "cell",
    [".", "1.2.3", "1..2", "1e", "1e+", "e5", "--1", "1-", "0x1F", "nan", "1 2", "1e400",
     "1/2", "1.2345678.1234567", "1.345678.1234567", "0.1234567890123456789", "9007199254740993.0",
     "9007199254740993e1", "1" * 19, "1e23", "٣"],
)  # fmt: skip
def test_what_needs_a_closer_look_leaves_its_column_unread(cell):
    assert split([f"{LEAD},1,1", f"x,{cell},2"], [TEXT, NUMBER, NUMBER])[1:] == [None, [1, 2]]


def test_where_a_point_may_be_for_thousands_only_digits_are_read():
    found = split([f"{LEAD},1,1.234,5", "x,20000000000,2,-"], [TEXT, WHOLE, WHOLE, WHOLE])
    assert found[1:] == [[1, 2e10], None, [5, None]]


def test_missing_words_count_only_as_whole_cells():
    cells = ["", "-", "(empty)", '""', " -  ", "--", "(empty", "(empty))", "x-"]
    assert split([f"1,{cell}" for cell in cells], [NUMBER, TEXT])[1] == [None] * 5 + cells[5:]
    assert math.copysign(1, split(["-0,1"], [NUMBER] * 2)[0][0]) == -1


@given(
    rows=st.lists(
        st.lists(st.text('ab,"é ', max_size=3), min_size=2, max_size=3), min_size=1, max_size=3
    ),
    repeats=st.sampled_from([1, 70]),
    quoted=st.booleans(),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_text_is_split_as_the_csv_module_does_or_declined(rows, repeats, quoted, end):
    plain = all(len(row) == 2 and not {",", '"'} & set("".join(row)) for row in rows)
    lines = [",".join(f'"{cell}"' if quoted else cell for cell in row) for row in rows] * repeats
    found = split(lines, [TEXT, TEXT], end)
    assert found is not None or not plain
    if found is not None:
        expected = [[cell if cell.strip() else None for cell in row] for row in csv.reader(lines)]
        assert list(map(list, zip(*found, strict=True))) == expected


@given(
    data=st.lists(st.sampled_from([b"\n", b"\n" * 70, b"\xff", b"x" * 61])).map(b"".join),
    skipped=st.integers(0, 9),
)
def test_every_line_end_is_found(data, skipped):
    letters = np.frombuffer(data, np.uint8)[skipped:]
    assert places_of(letters, 10).tolist() == np.flatnonzero(letters == 10).tolist()


def test_a_line_too_long_does_not_make_up_for_one_too_short():
    assert split(["1,2"] * 70 + ["1,2,3", "1"], [NUMBER] * 2) is None
    assert split(["1,2", "," * 10_000], [NUMBER] * 2) is None


def test_a_column_that_repeats_itself_only_later():
    cells = [f"{n}{'.' * (n % 70)}" for n in range(20_000)] + ["a", "\0a", "b" * 99] * 100
    assert split(cells, [TEXT]) == [cells]
