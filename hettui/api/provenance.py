"""The inputs that a result's JSON names."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from hettui.api.study.step import Step
from hettui.core.errors import HettuiError, InputError
from hettui.core.progress import silent
from hettui.engine.report.inputs import sha256_of, short_names
from hettui.flows.table import Flows
from hettui.readers.io.files import list_files, naming_os_errors, stamps_of
from hettui.views.notebook import has_view

P = ParamSpec("P")
R = TypeVar("R")

_MOST_SUMMED_IN_PASSING = 32 << 20
"""Bytes. A limit, where a cache would do for speed, keeps a first run's JSON like the next."""


class _Input(NamedTuple):
    name: str
    stamp: tuple[int, int] | None


_Inputs = dict[Path, _Input]
"""By real path."""
_OF_RESULT: WeakKeyDictionary[Any, _Inputs] = WeakKeyDictionary()


def named_inputs(words: Sequence[str]) -> list[dict[str, Any]]:
    """What a command reads, for its JSON. A stream has no size, and large data no checksum."""
    return _described(_read_by(Step.of_words(words)))


def inputs_of(result: object) -> list[dict[str, Any]] | None:
    """The same for the result of a Python call, or None if no call noted them."""
    return _described(_OF_RESULT[result]) if result in _OF_RESULT else None


def noting_inputs(call: Callable[P, R]) -> Callable[P, R]:
    """Keep with each result the files that its call named, as they were when it began."""
    names = list(inspect.signature(call).parameters)

    @wraps(call)
    def noted(*arguments: P.args, **keywords: P.kwargs) -> R:
        given = dict(zip(names, arguments, strict=False)) | keywords
        texts = {name: _texts(value) for name, value in given.items()}
        inputs = _read_by(Step(call.__name__, texts.pop(names[0], ()), texts))
        for one in _leaves(given):
            if isinstance(one, Flows):
                inputs |= _behind(one)
        result = call(*arguments, **keywords)
        _OF_RESULT[result] = inputs
        for part in _leaves(getattr(result, "__dict__", {})):  # one may be saved alone
            if has_view(part) and not isinstance(part, Flows):
                _OF_RESULT.setdefault(part, inputs)
        return result

    return noted


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, Mapping | list | tuple):
        for one in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(one)
    else:
        yield value


def _texts(value: object) -> tuple[str, ...]:
    return tuple(os.fsdecode(one) for one in _leaves(value) if isinstance(one, str | os.PathLike))


def _behind(flows: Flows) -> _Inputs:
    stamps = flows.origin.stamps
    return _OF_RESULT.get(flows) or {Path(path): _Input(path, stamps[path]) for path in stamps}


def _read_by(step: Step) -> _Inputs:
    """Verdicts change no number, and their file need not exist."""
    try:
        with naming_os_errors():
            files = list_files([Path(one) for one in step.without("verdicts").files])
            stamps = stamps_of(files)
    except HettuiError:
        return {}  # the analysis says what is wrong
    return {file.real: _Input(file.name, stamps.get(str(file.real))) for file in files}


def _described(inputs: _Inputs) -> list[dict[str, Any]]:
    is_small = sum(one.stamp[0] for one in inputs.values() if one.stamp) <= _MOST_SUMMED_IN_PASSING
    names = short_names(one.name for one in inputs.values())
    lines = []
    for path, (name, stamp) in inputs.items():
        line = {"file": names[name], "bytes": stamp and stamp[0], "sha256": None}
        if stamp and is_small:
            with suppress(InputError):  # a log may be growing
                line["sha256"] = sha256_of(path, stamp, silent)
        lines.append(line)
    return lines
