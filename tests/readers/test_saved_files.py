"""Files as people save them give what the clean file gives, or a message that says why not."""

import bz2
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui import InputError
from hettui.flows.columns import Kind
from tests.readers.samples import ROWS, START, clean, content, csv, repairs, stamp, table

LINES = csv().splitlines(keepends=True)
HEADER, BODY = LINES[0], "".join(LINES[1:])


def dated(spelling):
    return csv(table().assign(time=[stamp(START + 61 * n, spelling) for n in range(ROWS)]))


def grouped(mark, **options):
    sizes = [f"{size:,}".replace(",", mark) for size in table()["src_bytes"]]
    return csv(table().assign(src_bytes=sizes), **options)


def with_line(number, line):
    return "".join([*LINES[: number - 1], line, *LINES[number - 1 :]])


SAME = {
    "semicolons": csv(sep=";"),
    "tabs": csv(sep="\t"),
    "bars": csv(sep="|"),
    "spaces": dated("%Y-%m-%dT%H:%M:%S").replace(",", "   "),
    "decimal commas": csv(sep=";", decimal=","),
    "quoted decimal commas": csv(decimal=","),
    "thousands commas": grouped(","),
    "thousands points": grouped(".", sep=";", decimal=","),
    "thousands spaces": grouped("\xa0", sep=";", decimal=","),
    "hex": csv().replace(",443,", ",0x01bb,"),
    "capital header": HEADER.upper() + BODY,
    "one capital label": csv().replace("Flood", "FLOOD", 1).replace("normal", "Normal", 2),
    "one capital protocol": csv().replace("tcp", "TCP", 1),
    "padding": csv().replace(",", " , "),
    "all quoted": csv(quoting=1),
    "padded quotes": csv(quoting=1).replace('","', '", "'),
    "empty rows": "\n" + with_line(4, "\n,,,,,,\n  \n") + ",,,,,,\n\n",
    "title": "Flows, March\nexported by hand\n\n" + csv(),
    "padded title": "Flows,,,,,,\n,,,,,,\n" + csv(),
    "separator hint": "sep=;\n" + csv(sep=";"),
    "commented header": "# " + csv(),
    "units row": with_line(2, ",,,,s,B,\n"),
    "totals row": csv() + "Total,,,,72,306636,\n",
    "repeated header": with_line(9, HEADER),
    "repeated header with a mark": with_line(9, "\ufeff" + HEADER.upper()),
    "trailing separators": csv().replace("\n", ",\n"),
    "trailing separators below the header": HEADER + BODY.replace("\n", ",\n"),
    "some trailing separators": HEADER + BODY.replace("\n", ",,\n", 3),
    "CRLF": csv(lineterminator="\r\n"),
    "CR": csv(lineterminator="\r"),
    "no last line end": csv().rstrip(),
    "no last line end after a full stop": (HEADER + BODY.replace("\n", ".\n")).rstrip(),
    "BOM": csv().encode("utf-8-sig"),
    "UTF-16": csv(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 without a mark": csv().encode("utf-16-le"),
    "cp1252": csv().encode("cp1252"),
    "separate accents": csv().replace("é", "e\u0301"),
    "other column order": csv(table().iloc[:, ::-1]),
    "pandas index": csv(index=True),
    "pandas index twice": csv(table().rename_axis("Unnamed: 0").reset_index(), index=True),
    "R index": csv(index=True).removeprefix(","),
    "ISO with a zone": csv().replace(" 08:", "T10:").replace(",192", "+02:00,192"),
    "slashes": dated("%Y/%m/%d %H:%M:%S"),
    "day first": dated("%d/%m/%Y %H:%M:%S"),
    "month first": dated("%m/%d/%y %I:%M:%S %p"),
    "dots": dated("%d.%m.%Y %H:%M:%S"),
    "month names": dated("%a, %d %b %Y %H:%M:%S GMT"),
    "month name first": dated("%B %d, %Y %H:%M:%S.000"),
    "ISO without dashes": dated("%Y%m%dT%H%M%SZ"),
    "digits run together": dated("%Y%m%d%H%M%S"),
    "year last": dated("%a %b %d %H:%M:%S %Y"),
    "pandas durations": csv(table().assign(duration=pd.to_timedelta(table()["duration"], "s"))),
    "normal traffic": csv().replace("normal", "Normal Traffic"),
    "milliseconds": csv(table().assign(time=(START + 61 * np.arange(ROWS)) * 1000)),
    "unclosed quote": csv().replace(",udp,", ',"udp,', 1),
    "two unclosed quotes": csv().replace(",udp,", ',"udp,', 2),
    "unclosed quote in the last cell": csv().replace(",Flood", ',"Flood', 2),
    "gzip": gzip.compress(csv().encode()),
    "bzip2": bz2.compress(csv().encode()),
    "xz": lzma.compress(csv().encode()),
}


@pytest.mark.parametrize("name", SAME)
def test_it_reads_as_the_clean_file(load, request, name):
    assert content(load(SAME[name])) == clean()
    request.getfixturevalue("small_pieces")
    assert content(load(SAME[name])) == clean()


def test_the_clean_file_has_the_values_written(load):
    flows = load(csv())
    assert flows.read(slice(1, 2), ["time", "duration", "src_bytes"]).T.tolist() == [
        [START + 61, 0.375, 1111]
    ]
    assert flows.classes.names == ("normal", "Déni", "Flood")
    assert not flows.origin.repairs


@pytest.mark.parametrize("cut", [3, 12, 30])
def test_a_last_line_cut_short_is_reported(load, cut):
    flows = load(csv()[:-cut])
    assert len(flows) == ROWS - 1
    assert repairs(flows) == {("last line cut short, left out", ""): (1, ROWS + 1)}


@pytest.mark.usefixtures("small_pieces")
def test_rows_left_out_are_counted_and_the_rest_keep_their_lines(load):
    flows = load(with_line(5, "a,b\n\n1,2,3,4,5,6,7,8\n"))
    assert repairs(flows) == {
        ("row with too few or too many cells, left out", ""): (2, 5),
        ("empty row, left out", ""): (1, 6),
    }
    assert flows.places(slice(2, 4))["line"].tolist() == [4, 8]


@pytest.mark.usefixtures("small_pieces")
def test_a_bar_inside_cells_that_span_lines_is_not_the_separator(load):
    flows = load('size,note,label\n1,a|b,normal\n2,"c\nd|e",scan\n3,"f\ng|h",scan\n')
    assert (len(flows), flows.features) == (3, ("size", "note"))


def test_a_quoted_cell_may_span_lines(load):
    flows = load(csv(table().assign(note="one,\ntwo\nthree")))
    assert (len(flows), flows.values("note").to_pylist()) == (ROWS, ["one, two three"])


@pytest.mark.parametrize("stray", ["oops", "12 ms", "2024-01-01"])
def test_a_stray_cell_leaves_a_column_numeric(load, stray):
    flows = load(f"size,label\n{stray},a\n2,b\n")
    assert flows.read(slice(None), ["size"]).tolist() == [[0, 2]]
    assert repairs(flows) == {("not a number, taken as missing", "size"): (1, 2)}


def test_a_column_with_many_strays_is_text_and_says_so(load):
    flows = load("size,label\n" + "1,a\n2,a\nbig,a\n" * 4)
    assert flows.column("size").kind is Kind.TEXT
    assert repairs(flows) == {("not a number or time, so its column is text", "size"): (4, 4)}


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize(
    ("early", "late", "kind"),
    [("", "x", Kind.TEXT), ("7", "x", Kind.TEXT), ("x", "7", Kind.NUMBER)],
)
def test_the_whole_file_decides_a_kind(load, monkeypatch, early, late, kind):
    monkeypatch.setattr("hettui.readers.schema.plan.SAMPLE_ROWS", 3)
    flows = load("n,cell\n" + f"1,{early}\n" * 4 + f"1,{late}\n" * 96)
    assert flows.column("cell").kind is kind
    assert flows.frame()["cell"].iloc[-1] in ("x", 7)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("0xFFFFFFFFFFFFFFFF", 2.0**64),
        ("4294967296", 2.0**32),
        ("1421927414.123456", 1421927414.123456),
        ("−5", -5),
        ("(5)", -5),
        ("1.2 M", 1.2e6),
        ("1E3", 1000),
    ],
)
def test_numbers_are_exact(load, cell, number):
    assert load(f"n,label\n1,a\n{cell},a\n").read(slice(1, 2), ["n"])[0, 0] == number


def test_missing_and_infinite_numbers_are_counted(load):
    flows = load("n,label\n1,a\n,a\nNaN,a\nInfinity,a\n")
    np.testing.assert_equal(flows.frame()["n"].to_numpy(), [1, np.nan, np.nan, np.inf])
    assert repairs(flows) == {
        ("missing number, counted as 0", "n"): (2, 3),
        ("infinite number, counted as 0", "n"): (1, 5),
    }


@pytest.mark.parametrize(("mark", "thousands"), [(",", "point"), (".", "comma")])
def test_a_number_that_reads_two_ways_is_refused_until_told(load, mark, thousands):
    text = f"n;label\n5;a\n1{mark}234;a\n"
    with pytest.raises(InputError, match=r"line 3: .*'n'.*--decimal"):
        load(text)
    assert load(text, decimal=thousands).frame()["n"].tolist() == [5, 1234]


def test_dates_that_read_two_ways_are_refused_until_told(load):
    text = "time,n\n03/04/2024 10:00,1\n04/04/2024 10:00,2\n"
    with pytest.raises(InputError, match=r"03/04/2024.*--dates"):
        load(text)
    assert np.diff(load(text, dates="month-first").frame()["time"]) == 31 * 86_400
    assert np.diff(load(text + "04/13/2024 10:00,3\n").frame()["time"])[0] == 31 * 86_400


def test_dates_in_both_orders_are_refused(load):
    with pytest.raises(InputError, match="some dates have the day first"):
        load("time,n\n13/04/2024,1\n03/04/2024,2\n04/14/2024,3\n04/15/2024,4\n")


def test_one_such_date_is_noted(load):
    (repair,) = load("time,n\n03/04/2024 10:00,1\n03/04/2024 11:00,2\n").origin.repairs
    assert "--dates" in repair.kind


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("time,n\n45365.25,1\n45365.5,2\n", "day numbers"),
        ("dst_port,n\n52.324,1\n80,2\n", "port with a fraction"),
        ("rtt,n\n5 ms,1\n6 ms,2\n", "with a unit"),
    ],
)
def test_a_doubtful_reading_is_noted(load, text, note):
    (repair,) = load(text).origin.repairs
    assert note in repair.kind


def test_numbered_columns_before_a_label_are_a_header(load):
    flows = load("0,1,2,label\n5,6,7,normal\n8,9,9,Flood\n")
    assert (flows.features, flows.classes.names) == (("0", "1", "2"), ("normal", "Flood"))


def test_a_second_header_in_another_order_is_refused(load):
    with pytest.raises(InputError, match=f"line {ROWS + 2}: a second header"):
        load(csv() + csv(table().iloc[:, ::-1]))


def test_a_late_stray_byte_is_replaced_and_counted(load, monkeypatch):
    monkeypatch.setattr("hettui.readers.formats.registry.HEAD_BYTES", 20)
    flows = load(b"n,label\n" + b"1,BENIGN\n" * 5 + b"2,Web Attack \x96 XSS\n")
    assert flows.classes.names == ("normal", "Web Attack - XSS")
    assert repairs(flows) == {("line with a stray byte, replaced", ""): (1, 7)}


def test_a_frame_may_hold_any_types():
    frame = pd.DataFrame(
        {
            "when": pd.to_datetime([START, None], unit="s", utc=True),
            "gap": pd.to_timedelta([1.5, 2], unit="s"),
            "kind": pd.Categorical(["a", None]),
            "count": pd.array([1, None], "Int64"),
            "mixed": [3, "4"],
            "label": [0.0, 1.0],
        }
    )
    flows = hettui.load(frame)
    assert flows.read(slice(None), flows.features).tolist() == [
        [START, 0],
        [1.5, 2],
        [0, 1],
        [1, 0],
        [3, 4],
    ]
    assert flows.classes.names == ("normal", "1")
