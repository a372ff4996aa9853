"""The optional parts of an install."""

from hettui.core.errors import InputError


def missing_extra(purpose: str, extra: str) -> InputError:
    fix = f"In hettui's folder, run: uv tool install '.[{extra}]' (or pip install '.[{extra}]')"
    return InputError(f"{purpose} needs the extra hettui[{extra}], which is not installed", fix)
