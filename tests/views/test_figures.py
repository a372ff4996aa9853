"""Figures: their files, their names, the numbers that they show, and text that stays text."""

import re
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image

import hettui
from hettui.views.chart import Bars, BarSeries, Heat, Line, Plot, Region, Strips, Venn
from hettui.views.figures import figure_bytes, figure_of
from hettui.views.formats.choice import named_charts
from hettui.views.formats.saving import figure_files
from hettui.views.notebook import view_of
from hettui.views.page import Section, page_text

ODD = r"_$\bad{x}$ <b>&"
LONG = [f"From-Botnet-V42-TCP-Established-HTTP-Binary-Download-Custom-Port-{n}" for n in range(12)]
MANY = [f"class {n}" for n in range(39)]


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)).round(3), columns=[*"abc"])
    frame["label"] = ["normal"] * 200 + [ODD] * 40 + ["normal"] * 80 + ["quiet", "normal"] * 40
    frame.loc[200:239, "a"] += 9
    frame.to_csv("log.csv", index=False)
    return frame


def charts_of(result):
    return named_charts(view_of(result))


def svg_texts(data):
    return [one.text for one in ElementTree.fromstring(data).iter() if one.tag.endswith("}text")]


def every_kind(names):
    ones = [1.0] * len(names)
    regions = {(True, True, True): Region("all", names), (False,) * 3: Region("none", [])}
    square = pd.DataFrame(np.eye(len(names)), names, names).rename_axis(index="y", columns="x")
    series = [BarSeries(name, [2e6] * len(names), ["2 MB"] * len(names), ones) for name in "abcd"]
    return [
        Bars("", "", names, series, note="A note. " * 20),
        Strips("", "", names, np.ones((len(names), 9)), ["9"] * len(names), (0, 9), "x"),
        Plot("", "", "x", "y", [Line(name, [0, 1], [0, 1]) for name in names[:4]]),
        Heat("", "", square, [["1,000"] * len(names)] * len(names), "share"),
        Venn("", "", "pqr", regions),
    ]


@pytest.mark.parametrize("chart", every_kind([ODD, "攻\x1b"]), ids=lambda one: type(one).__name__)
@pytest.mark.filterwarnings("error::UserWarning")
def test_text_from_the_data_stays_text(chart):
    texts = " ".join(svg_texts(figure_bytes([chart], "svg", 7)))
    assert ODD in texts
    assert "攻\\x1b" in texts
    drawn = [text.get_text() for text in figure_of(chart, 7).findobj(Text)]
    assert "[U+653B]" in " ".join(drawn)


@pytest.mark.parametrize(
    "chart",
    [*every_kind(LONG), *every_kind(LONG[3:4] + MANY)],
    ids=lambda one: type(one).__name__,
)
@pytest.mark.filterwarnings("error::UserWarning")
def test_long_names_fit_a_column_and_stay_apart(chart):
    figure = figure_of(chart, 3.4)
    texts = [*figure.texts, *(text for key in figure.legends for text in key.texts)]
    for axes in figure.axes:
        is_named = axes.axison and not isinstance(chart, Plot)
        texts += [*axes.texts, axes.yaxis.label, *(axes.get_yticklabels() if is_named else [])]
        ticks = axes.get_xticklabels() if is_named else []
        texts += [one for one in ticks if 0 <= one.get_position()[0] <= axes.get_xlim()[1]]
    boxes = [text.get_window_extent().padded(-1) for text in texts if text.get_text()]
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert figure.get_figheight() < 9 or isinstance(chart, Bars)  # its series go on below
    assert "Port-3" in "".join(text.get_text() for text in texts).replace("\n", "")


@pytest.mark.parametrize("format", ["pdf", "svg", "png"])
def test_equal_input_gives_equal_bytes_whatever_the_users_style(cli, format):
    assert cli("map", "log.csv", "-o", f"a.{format}").code == 0
    with matplotlib.rc_context({"text.usetex": True, "font.size": 20, "savefig.bbox": "tight"}):
        hettui.save(hettui.map("log.csv"), f"b.{format}")
    data = Path(f"a.{format}").read_bytes()
    assert data == Path(f"b.{format}").read_bytes()
    assert not re.search(rb"CreationDate|dc:date|/Type3", data)


def test_a_pdf_has_a_page_for_each_chart_unless_one_is_chosen(cli):
    def pages(*words):
        ran = cli("map", "log.csv", "-o", "m.pdf", *words)
        return len(re.findall(rb"/Type /Page\b", Path("m.pdf").read_bytes())), ran.err

    count, said = pages()
    assert (count, "scores, types" in said) == (2, True)
    assert pages("--figure=ty")[0] == pages("--figure=2")[0] == 1


def test_a_picture_has_the_width_that_is_asked_for(cli):
    for words, inches in [((), 3.4), (("--figure-width=5",), 5)]:
        assert "also takes types" in cli("map", "log.csv", "-o", "m.png", *words).err
        assert Image.open("m.png").width == 600 * inches


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--figure=venn -o m.svg", "Choose from: scores, types"),
        ("--figure=types -o m.csv", ".pdf, .svg or .png"),
        ("--table=ticks -o m.pdf", ".tex"),
        ("--table=99 -o m.tex", "ticks"),
        ("--min-rows=500 -o m.pdf", "no chart to write as pdf: no attack class has enough rows"),
    ],
)
def test_a_refusal_names_its_cause(cli, words, cause):
    ran = cli("map", "log.csv", *words.split())
    assert (ran.code, cause in ran.err, list(Path().glob("m.*"))) == (2, True, [])


@pytest.mark.parametrize(
    "words",
    [
        "info",
        "flows --group-by=class",
        "firmness",
        "explain --attack=quiet",
        "replay --window=100",
        "replay --window=100 --at=12",
        "sweep --window=100",
        "overlap",
        "train",
        "compare --model=boosted",
        "evaluate --detector=pca",
        "transfer --across=attacks",
        "map --without-shortcuts",
    ],
)
@pytest.mark.filterwarnings("error::UserWarning")
def test_every_analysis_draws(cli, words):
    ran = cli(*words.split(), "log.csv", "-o", "out.pdf")
    assert ran.code == 0, ran.err
    assert Path("out.pdf").read_bytes().startswith(b"%PDF")


def test_bars_are_the_scores_and_the_diagram_has_the_types():
    result = hettui.map("log.csv")
    for axes, score in zip(
        hettui.figure(result).axes, ["point", "collective", "contextual"], strict=True
    ):
        assert [bar.get_width() for bar in axes.patches] == list(result.attacks[score])
    regions = charts_of(result)["types"].regions.values()
    placed = {name.rstrip("†"): region.name for region in regions for name in region.members}
    assert placed == dict(zip(result.attacks["attack"], result.type_names, strict=True))


def test_a_commands_page_has_its_charts_and_one_table_has_none(cli):
    page = cli("map", "log.csv", "--format=html").out
    titles = [chart.title for chart in charts_of(hettui.map("log.csv")).values()]
    assert re.findall("<figcaption>(.+?)</figcaption><div[^>]*><svg", page) == titles
    assert "<svg" not in cli("map", "log.csv", "--format=html", "--table=1").out


def test_a_hosts_traffic_holds_all_its_connections_and_groups_are_drawn_as_listed():
    groups = hettui.group(
        hettui.sample_file(), group_by="src", sort="bytes", descending=True, limit=35
    )
    chart, first = charts_of(groups)["groups"], groups.groups.head(30)
    assert chart.labels == list(first.iloc[:, 0])
    assert [one.values for one in chart.series] == [list(first["flows"]), list(first["bytes"])]
    host = hettui.host(hettui.sample_file(), address=chart.labels[0])
    assert charts_of(host)["traffic"].heights[:2].sum() == host.activity.totals["connections"].sum()
    assert hettui.figure(host).axes
    assert hettui.figure(groups).axes


def test_a_figure_of_groups_says_what_they_are_grouped_by(cli):
    cli("flows", hettui.sample_file(), "--group-by=dst_port", "--figure=groups", "-o", "out.svg")
    assert "Flows by dst_port." in svg_texts(Path("out.svg").read_bytes())


def test_a_sweep_of_normal_flows_draws_no_measure_of_attacks():
    result = hettui.sweep("log.csv", window=100, where="label=normal")
    assert list(charts_of(result)) == ["flagged", "k-distance"]


def test_a_wide_confusion_matrix_keeps_every_row(monkeypatch):
    result = hettui.train("log.csv")
    monkeypatch.setattr("hettui.views.results.charts.models.MOST_LINES", 2)
    chart = charts_of(result)["confusion"]
    counts = np.array([[int(text or 0) for text in line] for line in chart.texts])
    assert list(chart.values.index) == ["normal", "(others)"]
    assert counts[0, 0] == result.confusion.loc["normal", "normal"]
    assert counts.sum() == result.confusion.to_numpy().sum()


def test_an_incidents_timeline_holds_its_flows_where_they_came():
    result = hettui.detect(hettui.sample_file())
    chart = charts_of(result)["timeline"]
    incidents = result.incidents.head(len(chart.labels))
    assert chart.heights.sum(axis=1) == pytest.approx(list(incidents["timeline"].map(sum)))
    edges = np.linspace(*chart.span, chart.heights.shape[1] + 1)
    first = (chart.heights > 0).argmax(axis=1)
    assert (abs(edges[first] - incidents["start"]) <= 1.001 * (edges[1] - edges[0])).all()
    assert "time (UTC)" in svg_texts(figure_files(view_of(result), "svg")["timeline.svg"])


def test_a_band_holds_its_curve_and_narrows_with_more_rows():
    from sklearn.metrics import precision_recall_curve, roc_curve

    widths = []
    for rows in (400, 8000):
        random = np.random.default_rng(1)
        attack = random.random(rows) < 0.3
        scores = (random.normal(size=rows) + 1.5 * attack).round(1)
        data = pd.DataFrame({"a": scores, "label": np.where(attack, "bad", "normal")})
        charts = charts_of(hettui.evaluate(data, detector={"mine": scores}))
        places, low, high = charts["roc"].lines[0].band
        exact = np.interp(places, *roc_curve(attack, scores, drop_intermediate=False)[:2])
        assert ((low <= exact + 0.01) & (exact - 0.01 <= high)).all()
        widths.append((high - low).mean())
        places, low, high = charts["pr"].lines[0].band
        precision, recall, _ = (one[::-1] for one in precision_recall_curve(attack, scores))
        exact = precision[recall.searchsorted(places)]
        assert ((low <= exact + 0.01) & (exact - 0.01 <= high)).all()
    assert 2 < widths[0] / widths[1] < 10


def test_the_tick_table_comes_alone_with_a_caption_and_its_files_label(cli):
    cli("map", "log.csv", "--table=ticks", "-o", "My types.tex")
    lines = [line for line in Path("My types.tex").read_text().splitlines() if line[:1] not in "%"]
    assert re.fullmatch(r"\\begin(\{table\*?\})\[!htbp\]\\end\1", lines[0] + lines[-1])
    assert lines[2].startswith(r"\caption{")
    assert {r"\label{tab:my-types}", r"\begin{tabular}{@{}lcccl@{}}"} < set(lines)
    ticks = [re.findall("surd|times", line) for line in lines if "surd" in line or "times" in line]
    passes = hettui.map("log.csv").passes
    assert ticks == np.where(passes, "surd", "times").tolist()


def test_every_table_of_a_result_has_a_caption_and_its_own_label(cli):
    written = cli("map", "log.csv", "--format=latex").out
    labels = re.findall(r"\\caption\{.+\}\n\\label\{tab:(.+)\}", written)
    assert len(set(labels)) == written.count(r"\begin{table") == 5
    assert cli("map", "log.csv", "--table", labels[2], "--format=csv").out.startswith(
        "attack,point m"
    )


def test_python_overwrites_no_input_and_takes_only_results():
    with pytest.raises(hettui.InputError, match="is an input"):
        hettui.save(hettui.map("log.csv"), "log.csv")
    with pytest.raises(hettui.SettingError, match="not a DataFrame"):
        hettui.figure(pd.DataFrame())


def test_any_view_can_be_a_section_of_a_page():
    view = view_of(hettui.sweep("log.csv", window=100))
    page = page_text(view, [Section.of('"a', view)], "html")
    assert page.count("<svg") == len(named_charts(view)) == 5
    assert 'id="&quot;a"' in page


def test_matplotlib_loads_only_to_draw_and_pyplot_never():
    code = """import sys, hettui
result = hettui.overlap("log.csv")
hettui.save(result, "a.tex")
assert "matplotlib" not in sys.modules
hettui.save(result, "a.pdf")
assert "matplotlib.pyplot" not in sys.modules"""
    root = str(Path(hettui.__file__).parent.parent)
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.insert(0, {root!r})\n{code}"], check=True
    )
