"""The errors that a user is meant to read. Anything else that is raised is a bug."""


class HettuiError(Exception):
    """A problem whose message is one line, fit to show as it is."""


class InputError(HettuiError):
    """The data cannot be read or cannot answer the question. Exit code 1."""

    def __init__(self, cause: str, fix: str = "", file: str = "", line: int | None = None) -> None:
        super().__init__(cause, fix, file, line)
        self.cause = cause
        self.fix = fix
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line:,}" if self.line else ""]))
        problem = f"{place}: {self.cause}" if place else self.cause
        return f"{problem}. {self.fix}." if self.fix else f"{problem}."


class SettingError(HettuiError, ValueError):
    """A setting is unknown or out of bounds. Exit code 2."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def missing_extra(purpose: str, extra: str) -> InputError:
    """The error for work that needs an optional part of the install."""
    fix = f"In hettui's folder, run: uv tool install '.[{extra}]' (or pip install '.[{extra}]')"
    return InputError(f"{purpose} needs the extra hettui[{extra}], which is not installed", fix)
