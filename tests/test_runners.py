import threading
import warnings
from functools import partial

import pytest

from hettui.core.errors import Cancelled
from hettui.core.runners import side_by_side


def test_results_and_reports_come_in_order_on_the_callers_thread():
    def fit(number, progress):
        progress(f"fit {number}", 1, 1)
        return number

    heard = {}
    fits = (partial(fit, number) for number in range(40))
    results = side_by_side(fits, lambda stage, *_: heard.update({stage: threading.get_ident()}))
    assert results == list(range(40))
    assert list(heard.items()) == [(f"fit {n}", threading.get_ident()) for n in range(40)]


def endless(progress):
    while True:
        progress("Fitting", 0, 0)


def test_a_cancel_stops_every_fit():
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        side_by_side([endless] * 40, cancel)
    assert not [one for one in threading.enumerate() if one.name.startswith("hettui-fit")]


def test_a_fault_stops_the_other_fits():
    with pytest.raises(ZeroDivisionError):
        side_by_side([lambda _: 1 / 0, endless], print)


def test_the_callers_warning_filters_survive():
    before = list(warnings.filters)
    side_by_side([lambda _: warnings.simplefilter("error", BytesWarning)], print)
    assert warnings.filters == before
