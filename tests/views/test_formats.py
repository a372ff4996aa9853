import csv
import io
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from hettui.views.document import Numeral, Table, View
from hettui.views.formats.csv import frame_as_csv
from hettui.views.formats.registry import TEXT_FORMATS
from hettui.views.formats.terminal import rich_view
from tests.views.rendering import render

AWKWARD = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=y>',
    "[link](page.html) ![image](a.png)",
    "a|b\\|c\\",
    "`code` *bold* _it_ ~~gone~~ $x$ &amp;",
    "# 1. - +",
    "1. one",
    "x[/bold] :a:b:cd:",
    r"\input{other} ^^5c 50% #1 a_b & {",
    "[3cm] *",
    "σ ≥ 2 – naïve 攻撃",
]
STRUCTURE = {"h1", "h2", "p", "ul", "li", "strong", "blockquote", "dl", "dt", "dd", "div"}
STRUCTURE |= {"table", "thead", "tbody", "tr", "th", "td"}


class Page(HTMLParser):
    """The tags of a page, and each piece of its text."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data.strip())


def everywhere(text):
    """A view with `text` in every place that can hold data."""
    table = Table(text, pd.DataFrame({text: [text], "n": [1]}), text)
    return View(text, {"fact": text}, (table,), {"text": text}, (text,))


PLACES = 7


def from_markdown(text):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


@pytest.mark.parametrize("text", AWKWARD)
def test_html_shows_data_as_text(text):
    page = Page(render(everywhere(text), "html").partition("<main>")[2])
    assert page.tags <= STRUCTURE | {"footer"}
    assert page.texts.count(text) == PLACES


@given(
    st.sampled_from(AWKWARD) | st.text("ab1 _*`[]()<>|\\!#-+=.:~&;", min_size=1).filter(str.strip)
)
def test_markdown_shows_data_as_text(text):
    page = from_markdown(render(everywhere(text), "markdown"))
    assert page.tags <= STRUCTURE
    assert page.texts.count(text.strip()) >= PLACES


def test_markdown_makes_no_link_of_an_address():
    written = render(everywhere("http://a.example www.a.example"), "markdown")
    assert "http://" not in written.replace("http\\://", "")
    assert "www." not in written


@pytest.mark.parametrize("text", AWKWARD)
def test_latex_has_the_same_structure_whatever_the_data(text):
    def structure(cell):
        written = render(everywhere(cell), "latex").replace("{table*}", "{table}")
        written = re.sub(r"\\def\\stack.*\n|\\allowbreak\{\}| \\\\ ", "", written)
        symbols = r"\\[&%$#_{}]|\\text(?!bf|tt)\w+\{\}|\\texttt\{\\char34\}|\$\\\w+\$|\{[][*]\}"
        unstacked = re.sub(r"\\stack\{.\}\{.\}\{([^{}]*)\}", r"\1", re.sub(symbols, "", written))
        return re.findall(r"\\\w+|[\\{}&%$#^_~[*]", unstacked)

    assert structure(text) == structure("plain")


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_no_format_passes_on_a_control_character(format):
    written = render(everywhere("a\x1b[2J\u202e\nQ\x9b"), format)
    assert not set(written) & set("\x1b\u202e\x9b")
    assert "\nQ" not in written


@pytest.mark.parametrize("format", [one for one in TEXT_FORMATS if one != "jsonl"])
def test_a_table_with_no_rows_keeps_its_headings(format):
    frame = pd.DataFrame({"attack": []})
    assert "attack" in render(View("T", {}, (Table("", frame),), {"attack": frame}), format)


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_csv_defuses_formulas_and_leaves_numbers_alone(dtype):
    texts = pd.Series(["=1+1", " @a", "-", "-x", 'a,"b"', "a;=b", None], dtype=dtype)
    written = frame_as_csv(pd.DataFrame({"+name": texts, "n": -1.5}))
    assert list(csv.reader(io.StringIO(written))) == [
        ["'+name", "n"],
        *([text, "-1.5"] for text in ["'=1+1", "' @a", "-", "'-x", 'a,"b"', "a;'=b", ""]),
    ]


@given(st.lists(st.floats() | st.integers(-(2**53), 2**53).map(float), min_size=1))
def test_csv_numbers_read_back_exactly(numbers):
    lines = list(csv.reader(io.StringIO(frame_as_csv(pd.DataFrame({"x": numbers}), header=False))))
    np.testing.assert_array_equal([float(cell or "nan") for [cell] in lines], numbers)


def test_csv_takes_columns_that_arrow_holds_in_several_chunks():
    part = pd.DataFrame({"text": ["a"], "n": [1]}).convert_dtypes(dtype_backend="pyarrow")
    assert frame_as_csv(pd.concat([part, part])) == "text,n\na,1\na,1\n"
    assert frame_as_csv(part.merge(part[:0], "left", "n")) == "text_x,n,text_y\na,1,\n"


def test_numbers_align_right_even_when_already_written():
    frame = pd.DataFrame({"a": [1.5], "b": [Numeral("80")], "c": ["80"], "d": [True]})
    assert Table("", frame).numeric == [True, True, False, False]


@pytest.mark.parametrize("width", [40, 80, 200])
def test_a_wide_table_goes_on_below_and_splits_no_cell(width):
    numbers = {f"long_feature_name_{n}": [1_000_000 + n] for n in range(30)}
    frame = pd.DataFrame({"attack": "Reconnaissance", **numbers, "why": "a few plain words " * 9})
    console = Console(file=io.StringIO(), width=width)
    console.print(rich_view(View("T", {}, (Table("", frame),), {})))
    lines = console.file.getvalue().splitlines()
    assert max(map(len, lines)) <= width
    led = " ".join(line for line in lines if line.startswith("Reconnaissance"))
    assert all(f"{1_000_000 + n:,}" in led for n in range(30))
    assert " ".join(lines).split().count("plain") == 9
