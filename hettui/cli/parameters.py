"""Command-line options made from settings classes, so that nothing is declared twice."""

import functools
import inspect
from collections.abc import Callable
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

    Where two classes have a setting of one name, the option is the first's.
    """
    groups: dict[str, type[Settings]] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if inspect.isclass(parameter.annotation) and issubclass(parameter.annotation, Settings):
            groups[parameter.name] = parameter.annotation
            taken = {one.name for one in parameters}  # `transfer` has a --local of its own
            parameters += [_option(s) for s in parameter.annotation.specs() if s.name not in taken]
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        gathered = {name: _gather(group, values) for name, group in groups.items()}
        command(**values, **gathered)

    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def _gather(group: type[Settings], values: dict[str, Any]) -> Settings:
    given = {spec.name: values.pop(spec.name, None) for spec in group.specs()}
    return group(**{name: value for name, value in given.items() if value is not None})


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
