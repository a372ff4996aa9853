"""No value changes on the way in, and no column decides how another is read."""

import io
import json
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import ip_address

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hettui
from hettui import InputError
from hettui.flows.columns import Role
from tests.readers.samples import repairs

MARCH_4 = 1_709_510_400


def cells(flows, name):
    return [None if pd.isna(cell) else cell for cell in flows.frame()[name].tolist()]


def delimited(delimiter, **columns):
    return pd.DataFrame(columns).to_csv(sep=delimiter, index=False)


def parquet(table):
    pq.write_table(table, sink := io.BytesIO())
    return sink.getvalue()


def arrow(table):
    with pa.ipc.new_stream(sink := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    return sink.getvalue()


def saved(book):
    book.save(sink := io.BytesIO())
    return sink.getvalue()


NUMBER_COLUMNS = {
    "points": (["1.500", "0.250", "2.125"], [1.5, 0.25, 2.125]),
    "commas": (["1,500", "0,250", "2,125"], [1.5, 0.25, 2.125]),
    "thousands": (["1,500", "2,000,000", "7"], [1500, 2_000_000, 7]),
    "european": (["1.500", "2.000,5", "7"], [1500, 2000.5, 7]),
    "ports": (["51234,443", "51235,443", "80"], None),
    "vlans": (["1,234", "10,200", "5"], None),
    "hops": (["1,234", "1,2,3", "5"], None),
}


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("name", NUMBER_COLUMNS)
def test_a_column_reads_the_same_alone_and_beside_any_other(load, name, delimiter):
    written, numbers = NUMBER_COLUMNS[name]
    for others in ({}, {other: one[0] for other, one in NUMBER_COLUMNS.items()}):
        text = delimited(delimiter, **{"n": [1, 2, 3], name: written} | others)
        assert cells(load(text), name) == (numbers or written)


def test_another_column_can_raise_a_doubt_and_cannot_settle_it(load):
    columns = {"rate": ["0,5", "1,5"], "size": ["1.500", "2.125"]}
    assert cells(load(delimited(",", **columns)), "size") == [1.5, 2.125]
    for delimiter in ";\t":
        with pytest.raises(InputError, match=r"'size'.*--decimal"):
            load(delimited(delimiter, **columns))


@pytest.mark.usefixtures("small_pieces")
def test_a_last_row_can_show_the_decimal_separator(load):
    flows = load("n;rate\n" + "1;1,250\n" * 90 + "1;0,5\n")
    assert cells(flows, "rate") == [1.25] * 90 + [0.5]


def test_each_column_has_its_own_order_of_dates(load):
    text = "start,seen\n13/03/2024,03/13/2024\n04/03/2024,03/04/2024\n"
    assert load(text).frame().iloc[1].tolist() == [MARCH_4, MARCH_4]
    with pytest.raises(InputError, match=r"'seen'.*--dates"):
        load(text.replace("03/13", "03/12"))


def workbook_of(integers, blank=0):
    """openpyxl would round them, and other programs do not."""
    book = openpyxl.Workbook()
    for row in [("n", "hash"), *((1, None if one is None else 777) for one in integers)]:
        book.active.append([*[None] * blank, *row])
    source = zipfile.ZipFile(io.BytesIO(saved(book)))
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as target:
        for name in source.namelist():
            xml = source.read(name)
            for one in filter(None, integers):
                xml = xml.replace(b"<v>777<", b"<v>%d<" % one, 1)
            target.writestr(name, xml)
    return sink.getvalue()


def table_of(integers):
    known = [one for one in integers if one is not None]
    signed = pa.int64() if max(known) < 2**63 else pa.decimal128(20, 0)
    type_ = pa.uint64() if min(known) >= 0 else signed
    return pa.table({"n": [1] * len(integers), "hash": pa.array(integers, type_)})


WRITERS = {
    "CSV": lambda some: "n,hash\n" + "".join(f"1,{one or ''}\n" for one in some),
    "grouped": lambda some: (
        "n;hash\n" + "".join(f"1;{one:,}\n" if one else "1;-\n" for one in some)
    ),
    "JSON": lambda some: "".join(json.dumps({"n": 1, "hash": one}) + "\n" for one in some),
    "Parquet": lambda some: parquet(table_of(some)),
    "Arrow": lambda some: arrow(table_of(some)),
    "Excel": workbook_of,
    "objects": lambda some: pd.DataFrame({"n": 1, "hash": pd.Series(some, dtype=object)}),
    "pandas": lambda some: table_of(some).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(
    "integers",
    [
        [2**53 + 1, 2**63 - 1, -(2**63), 5],
        [2**64 - 1, None, 2**63 + 1, 5],
        [-1, None, 2**64 - 1],
        [5] * 40 + [None, 2**60 + 1],
    ],
    ids=["signed", "unsigned", "both", "late"],
)
def test_64_bit_integers_are_exact(load, monkeypatch, small_pieces, format, integers):
    monkeypatch.setattr("hettui.readers.formats.reader.HEAD_BYTES", 100)
    monkeypatch.setattr("hettui.readers.formats.json_lines._HEAD_RECORDS", 5)
    data = WRITERS[format](integers)
    flows = hettui.load(data) if isinstance(data, pd.DataFrame) else load(data)
    assert cells(flows, "hash") == integers


def test_hex_is_exact_and_longer_integers_are_text(load):
    flows = load(f"a,b\n0xFFFFFFFFFFFFFFFE,{2**100}\n0x10,{2**100 + 1}\n")
    assert cells(flows, "a") == [2**64 - 2, 16]
    assert cells(flows, "b") == [str(2**100), str(2**100 + 1)]


@pytest.mark.parametrize("between", [0, 90])
def test_an_integer_that_must_be_rounded_is_counted(load, small_pieces, between):
    flows = load(f"n,a\n1,{2**60 + 1}\n" + "1,2\n" * between + "1,0.5\n")
    assert repairs(flows) == {("integer too long to keep beside the others, rounded", "a"): (1, 2)}


def test_a_sheet_that_starts_further_right_keeps_its_integers(load):
    assert cells(load(workbook_of([2**60 + 1, 2**60 + 2], blank=2)), "hash") == [
        2**60 + 1,
        2**60 + 2,
    ]


def test_one_list_among_numbers_makes_its_column_text(load):
    frame = pd.DataFrame({"n": [1, 2], "vlan": [5, [1, 234]]})
    for flows in (hettui.load(frame), load(frame.to_json(orient="records", lines=True))):
        assert cells(flows, "vlan") == ["5", "1,234"]


def test_an_accent_is_one_character_however_it_was_typed(load):
    assert load("n,site\n1,é\n2,e\u0301\n").values("site").to_pylist() == ["é"]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([[1, 234], [5], []], ["1,234", "5", None]),
        ([[5], [6], None], ["5", "6", None]),
        ([[1, None], [0.5], [2]], ["1,", "0.5", "2"]),
        ([[[1, 2], [3]], [[4]], None], ["[[1, 2], [3]]", "[[4]]", None]),
        ([[{"a": 1}], [{"a": 2}], None], ['[{"a": 1}]', '[{"a": 2}]', None]),
        ([True, False, None], ["true", "false", None]),
    ],
)
def test_lists_and_booleans_are_text_in_every_format(load, values, texts):
    records = [{"n": 1, "outer": {"x": value}} for value in values]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    table = pa.Table.from_pylist(records)
    for flows in (load(lines), load(parquet(table)), hettui.load(pd.DataFrame(records))):
        assert cells(flows, "outer.x") == texts


@pytest.mark.parametrize(
    ("pattern", "written", "seconds"),
    [
        ("MM.dd.yyyy", "03.04.2024", 0),
        ("yyyyMMdd", "20240304", 0),
        ("yy-MM-dd HH:mm:ss", "24-03-04 10:00:01", 36_001),
        ("yyyy-dd-MM", "2024-04-03", 0),
        ("yyyy.D", "2024.64", 0),
        ("d MMMM yyyy 'at' h:mm a", "4 March 2024 at 1:05 PM", 47_100),
        ("EEE, dd MMM yy HH:mm Z", "Mon, 04 Mar 24 02:00 +0100", 3_600),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-03-04T00:00:00.250Z", 0.25),
        ("ddMMyyyy kk:mm:ss.S", "04032024 24:00:01.5", 1.005),
        ("HH:mm", "01:00", 3_600 - MARCH_4),
    ],
)
def test_arff_dates_follow_their_pattern(load, pattern, written, seconds):
    head = f'@relation r\n@attribute time date "{pattern}"\n@attribute n real\n@data\n'
    flows = load(f'{head}"{written}",1\n?,2\n77,3\n2024-03-04T00:00:00,4\n')
    iso = None if "-dd-" in pattern else MARCH_4
    assert cells(flows, "time") == [pytest.approx(MARCH_4 + seconds, abs=1e-6), None, None, iso]
    assert repairs(flows)["not a time, taken as missing", "time"] == (1 if iso else 2, 7)


def test_an_arff_date_pattern_that_cannot_be_read_is_named(load):
    with pytest.raises(InputError, match=r"line 2: .*'yyyy-ww'"):
        load('@relation r\n@attribute time date "yyyy-ww"\n@data\n2024-10\n')


IPV6 = ip_address("2001:db8::1").packed
TYPES = {
    "src_ip": (pa.array([b"\n\0\0\t", b"ABCD"], pa.binary(4)), ["10.0.0.9", "65.66.67.68"]),
    "dst_ip": (pa.array([IPV6, b"\n\0\0\t"]), ["2001:db8::1", "10.0.0.9"]),
    "src_mac": (pa.array([bytes(range(6)), None], pa.binary(6)), ["00:01:02:03:04:05", None]),
    "word": (pa.array([b"icmp", b"igmp"], pa.binary(4)), ["icmp", "igmp"]),
    "payload": (pa.array([b"GET", b"\xff\xfe"]), ["GET", "0xfffe"]),
    "price": (pa.array([Decimal("1.250"), None], pa.decimal128(9, 3)), [1.25, None]),
    "view": (pa.array(["a", None], pa.string_view()), ["a", None]),
    "coded": (
        pa.DictionaryArray.from_arrays([1, 0], pa.array(["a", "b"], "string_view")),
        ["b", "a"],
    ),
    "codes": (pa.array([7, None]).dictionary_encode(), [7, None]),
    "zoned": (pa.array([MARCH_4, None], pa.timestamp("s", "Asia/Tokyo")), [MARCH_4, None]),
    "day": (pa.array([date(2024, 3, 4), None]), [MARCH_4, None]),
    "clock": (pa.array([time(1, 2), None], pa.time64("us")), ["01:02:00.000000", None]),
    "pair": (pa.array([[1, 234], [5, 6]], pa.list_(pa.int16(), 2)), ["1,234", "5,6"]),
    "map": (pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())), ['[["a", 1]]', None]),
    "nothing": (pa.nulls(2), [None, None]),
}


@pytest.mark.parametrize("write_as", [parquet, arrow])
@pytest.mark.parametrize("name", TYPES)
def test_every_arrow_type_keeps_its_values(load, write_as, name):
    array, expected = TYPES[name]
    if write_as is parquet and "view" in str(array.type):
        array = pa.array(expected)  # not every pyarrow writes views to Parquet
    table = pa.table({"n": range(6), name: pa.chunked_array([array] * 3)})
    assert cells(load(write_as(table)), name) == expected * 3


def test_a_duration_that_states_its_unit_is_not_scaled_by_its_name(load, write):
    frame = pd.DataFrame({"n": [1, 2], "duration_ms": pd.to_timedelta([2.5, 1], "s")})
    book = openpyxl.Workbook()
    for row in [list(frame), (1, timedelta(seconds=2.5)), (2, timedelta(seconds=1))]:
        book.active.append(row)
    mixed = [write("n,duration_ms\n1,2500\n", "a.csv"), write(parquet(pa.table(frame[1:])), "b")]
    contents = (parquet(pa.table(frame)), frame.to_csv(index=False), saved(book))
    for flows in (hettui.load(frame), hettui.load(mixed), *map(load, contents)):
        unit = flows.with_role(Role.DURATION).seconds
        assert [cell * unit for cell in cells(flows, "duration_ms")] == [2.5, 1]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_yields_to_a_smaller_one(load, state):
    book = openpyxl.Workbook()
    hidden = book.create_sheet("old")
    hidden.sheet_state = state
    for sheet, rows in ((book.active, 1), (hidden, 9)):
        for row in [("time", "n"), *[(datetime(2024, 3, 4), rows)] * rows]:
            sheet.append(row)
    assert load(saved(book)).frame().to_numpy().tolist() == [[MARCH_4, 1]]


@pytest.mark.parametrize("before", [1, 13, 250])
def test_a_header_among_the_rows_is_no_flow(load, before):
    row = "10.0.0.1,80,5,normal\n"
    flows = load(row * before + "src_ip,dst_port,bytes,label\n" + row * 20)
    assert len(flows) == before + 20
    assert repairs(flows)["repeated header, left out", ""] == (1, before + 1)
    assert flows.labelled == (before < 200)


def test_a_header_in_a_typed_table_is_no_flow(load):
    table = pa.table({"a": ["1", "a", "2"], "b": ["3", "b", "4"], "label": ["x", "label", "x"]})
    assert load(parquet(table)).frame().to_numpy().tolist() == [[1, 3, "x"], [2, 4, "x"]]
