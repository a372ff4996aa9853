"""What every analysis's command gains: `--study`, and a JSON document that names its inputs."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hettui.cli.output import Output, note, terminal_progress
from hettui.core.errors import SettingError
from hettui.core.saving import check_targets
from hettui.core.settings import Settings, setting

if TYPE_CHECKING:
    from hettui.views.document import View


@dataclass(frozen=True)
class StudyOptions(Settings):
    """The options that add a step."""

    study: Path | None = setting(
        None, "Add this analysis to a study, which `hettui run` repeats.", metavar="FILE"
    )
    step_note: str | None = setting(None, "With --study: a note on the step.", metavar="TEXT")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.step_note and not self.study:
            raise SettingError("--step-note needs --study FILE.")
        if self.study == Path("-"):
            raise SettingError("A study is a file. Give --study FILE.toml.")


def groups_of(command: Callable[..., None]) -> dict[str, type[Settings]]:
    """An analysis's parameters besides its paths. Any other command has none."""
    parameters = inspect.signature(command, eval_str=True).parameters
    if not {"paths", "output"} <= parameters.keys():
        return {}
    return {name: one.annotation for name, one in parameters.items() if name != "paths"}


def diverted(output: Output, show: Callable[["View"], object]) -> Output:
    """The same options, whose view goes to `show`."""
    copy = replace(output)
    object.__setattr__(copy, "show", lambda view, inputs=(): show(view))
    return copy


def recording(name: str, command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with `--study` and named inputs if it is an analysis."""
    if not groups_of(command):
        return command

    def recorded(paths: list[Path], output: Output, study: StudyOptions, **groups: Any) -> None:
        if not study.study and output.kind.format != "json":
            command(paths=paths, output=output, **groups)
            return
        from hettui.api.provenance import named_inputs
        from hettui.api.study.step import Step

        data = [f"./{path}" if str(path).startswith("--") else str(path) for path in paths]
        words = [name, *data, *(word for group in groups.values() for word in group.arguments())]
        step = None
        if study.study:
            from hettui.api.study.adding import NewStep

            written = _written(groups.values())
            check_targets([study.study, output.file, *written.values()])
            with terminal_progress() as progress:
                step = NewStep(study.study, words, written, progress)
        named = {"inputs": named_inputs(words)} if output.kind.format == "json" else {}

        def show(view: "View") -> None:
            output.show(replace(view, data={**view.data, **named}), Step.of_words(words).files)

        command(paths=paths, output=diverted(output, show), **groups)
        if step:
            with terminal_progress() as progress:
                said = step.add(study.step_note or "", progress)
            note(said)

    signature = inspect.signature(command, eval_str=True)
    added = inspect.Parameter("study", inspect.Parameter.KEYWORD_ONLY, annotation=StudyOptions)
    parameters = [*signature.parameters.values(), added]
    recorded.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    recorded.__doc__ = command.__doc__
    return recorded


def written_options(kind: type[Settings]) -> list[str]:
    """The options among these settings that name a file to write."""
    from hettui.api.study.step import READ

    names = (spec.option.removeprefix("--") for spec in kind.specs() if spec.kind is Path)
    return [name for name in names if name not in READ]


def _written(groups: Iterable[Settings]) -> dict[str, Path]:
    options = [(name, group) for group in groups for name in written_options(type(group))]
    paths = {name: getattr(group, name.replace("-", "_")) for name, group in options}
    return {name: path for name, path in paths.items() if path}
