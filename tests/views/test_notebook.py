import pandas as pd
import pytest

import hettui
from hettui.views.notebook import displayed
from tests.views.test_formats import STRUCTURE, Page

ODD = "<img src=x>\x1b"


@pytest.fixture(scope="module")
def flows():
    frame = pd.read_csv(hettui.sample_file())[::4]
    return hettui.load(frame.replace({"label": {"Worm": ODD}}))


CALLS = {
    "load": lambda flows: flows,
    "info": hettui.info,
    "map": hettui.map,
    "explain": lambda flows: hettui.explain(flows, ODD),
    "firmness": lambda flows: hettui.firmness(flows, resamples=10),
    "compare_mappings": lambda flows: hettui.compare_mappings([flows, flows]),
    "replay": hettui.replay,
    "sweep": hettui.sweep,
    "detect": hettui.detect,
    "overlap": hettui.overlap,
    "rare": hettui.rare,
    "train": hettui.train,
    "predict": lambda flows: hettui.predict(flows, hettui.train(flows).model),
    "report": hettui.report,
    "part of a report": lambda flows: hettui.report(flows).mapping,
}


@pytest.mark.parametrize("name", CALLS)
def test_a_result_shows_as_tables_and_prints_as_one_line(flows, name):
    result = CALLS[name](flows)
    markup = result._repr_html_()
    assert {"table"} <= Page(markup).tags <= STRUCTURE | {"style", "h4", "h5"}
    assert "\x1b" not in markup
    assert repr(result).isprintable()
    assert len(repr(result)) < 200


def test_a_large_table_is_cut_and_says_so():
    markup = hettui.load(pd.DataFrame({f"c{n}": range(500) for n in range(70)}))._repr_html_()
    assert markup.count("<td") == 30 * 50
    assert "The first 30 of 500 rows. The first 50 of 71 columns." in markup


def test_a_dataframe_keeps_its_own_display():
    frame = displayed(pd.DataFrame({"a": [1]}), view=None)
    assert "dataframe" in frame._repr_html_()
