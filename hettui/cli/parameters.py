"""Command-line options made from settings classes, so that nothing is declared twice."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from hettui.core.settings import Settings, Spec

Paths = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...", help="Files, folders, or - for standard input.", readable=False
    ),
]

_SHORT_NAMES = {"output": ["-o"]}


def with_settings_as_options(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with each parameter whose type is a `Settings` class spread out as options.

    Classes that have a setting of one name share its option, and take from it in their order.
    """
    groups: dict[str, type[Settings]] = {}
    specs: dict[str, Spec] = {}
    parameters: dict[str, inspect.Parameter] = {}
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if inspect.isclass(parameter.annotation) and issubclass(parameter.annotation, Settings):
            groups[parameter.name] = parameter.annotation
            for spec in parameter.annotation.specs():
                specs[spec.name] = _shared(specs[spec.name], spec) if spec.name in specs else spec
                parameters[spec.name] = _option(specs[spec.name])
        else:
            parameters[parameter.name] = parameter.replace(kind=parameter.KEYWORD_ONLY)

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        given = {name: value for name in specs if (value := values.pop(name)) is not None}
        gathered = {name: group.taken_from(given) for name, group in groups.items()}
        command(**values, **gathered)

    spread.__signature__ = inspect.Signature([*parameters.values()])  # type: ignore[attr-defined]
    spread.__annotations__ = {name: one.annotation for name, one in parameters.items()}
    return spread


def _shared(first: Spec, second: Spec) -> Spec:
    """`transfer` has a --local of its own, which is a number, beside that of loading."""
    if first.kind is second.kind:
        return first
    metavar = f"{first.metavar}|{second.metavar}"
    return replace(first, kind=str, metavar=metavar, help=f"{first.help} Or: {second.help}")


def _option(spec: Spec) -> inspect.Parameter:
    kind: Any = Literal[spec.choices] if spec.choices and not spec.repeated else spec.kind
    shown = ", ".join(map(str, spec.default)) if spec.repeated else spec.default
    parts = [spec.help]
    if spec.repeated:
        parts.append("Repeatable.")
    if spec.kind is not bool and shown not in (None, ""):
        parts.append(f"[default: {shown}]")
    option = typer.Option(
        spec.option,
        *_SHORT_NAMES.get(spec.name, []),
        help=" ".join(parts),
        metavar=spec.metavar,
        show_default=False,
        readable=False,
    )
    hint = Annotated[(list[kind] if spec.repeated else kind) | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        spec.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint
    )
