"""The inputs that a result's JSON names."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hettui.api.study.step import Step
from hettui.core.errors import HettuiError, InputError
from hettui.core.progress import silent
from hettui.engine.report.inputs import sha256_of, short_names
from hettui.readers.io.files import list_files, naming_os_errors, stamps_of

_MOST_SUMMED_IN_PASSING = 32 << 20
"""Bytes. A limit, where a cache would do for speed, keeps a first run's JSON like the next."""


def named_inputs(words: Sequence[str]) -> list[dict[str, Any]]:
    """What a command reads, for its JSON. A stream has no size, and large data no checksum."""
    try:
        with naming_os_errors():
            files = list_files([Path(one) for one in _read_by(Step.of_words(words))])
            stamps = stamps_of(files)
    except HettuiError:
        return []  # the command says what is wrong
    is_small = sum(size for size, _ in stamps.values()) <= _MOST_SUMMED_IN_PASSING
    names = short_names(file.name for file in files)
    lines = []
    for file in files:
        stamp = stamps.get(str(file.real))
        line = {"file": names[file.name], "bytes": stamp and stamp[0], "sha256": None}
        if stamp and is_small:
            with suppress(InputError):  # a log may be growing
                line["sha256"] = sha256_of(file.path, stamp, silent)
        lines.append(line)
    return lines


def _read_by(step: Step) -> list[str]:
    """Verdicts change no number, and their file need not exist."""
    return step.without("verdicts").files
