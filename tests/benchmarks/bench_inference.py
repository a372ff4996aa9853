"""The share of a first read that goes to inferring roles, units and labels. It may be 10%."""

import time
from contextlib import ExitStack
from unittest.mock import patch

import hettui
from hettui.readers.assembly import dataset
from hettui.readers.schema import plan, words
from tests.real_data import CIC_WEB, SHARED, UNSW

STEPS = {
    plan: "find_ports stated_roles find_labelling infer_roles find_joins find_timing",
    dataset: "wider_labelling",
}


def timed(step, times):
    def timed_step(*arguments):
        start = time.perf_counter()
        result = step(*arguments)
        times.append(time.perf_counter() - start)
        return result

    return timed_step


def first_read(path):
    """The seconds of the whole read, and of the inference in it."""
    times = []
    words.words.cache_clear()
    with ExitStack() as stack:
        for module, names in STEPS.items():
            for name in names.split():
                stack.enter_context(patch.object(module, name, timed(getattr(module, name), times)))
        start = time.perf_counter()
        hettui.load(path, no_cache=True)
        return time.perf_counter() - start, sum(times)


def run():
    print("| File | First read | Inference | Share |")
    for name in (UNSW, CIC_WEB, "data/kdd/kddcup.data_10_percent.gz"):
        whole, inference = min(first_read(SHARED / name) for _ in range(3))
        print(f"| {name} | {whole:.3f} s | {inference:.3f} s | {inference / whole:.1%} |")
