"""Rewrite the tables in docs/options.md from the calls' help: `python -m tests.option_tables`."""

import re
from pathlib import Path

import hettui

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
_FIRST_TABLE = "## load"
_OPTION = re.compile(r"^(\w+)=(.*?): (.*)", re.MULTILINE)
_CALLS = """
    load info group host map explain firmness compare_mappings replay sweep detect watch evaluate
    overlap rare train predict compare transfer report convert
"""


def page():
    """The page's own introduction, then each call's options, less those that it shares."""
    loading = options_of("load")
    sections = [_section("load", loading, {})]
    earlier = {}
    for name in _CALLS.split()[1:]:
        own = [option for option in options_of(name) if option not in loading]
        sections.append(_section(name, own, earlier))
        if not any(len(set(own) & set(theirs)) > 2 for theirs in earlier.values()):
            earlier[name] = own
    return PAGE.read_text().partition(_FIRST_TABLE)[0] + "\n".join(sections)


def options_of(name):
    """The name, default and help of each option of a call."""
    return _OPTION.findall((getattr(hettui, name).__doc__ or "").partition("Options:")[2])


def _section(name, options, earlier):
    lines = [f"## {name}", ""]
    for other, theirs in earlier.items():
        shared = [option for option in theirs if option in options]
        if len(shared) > 2:
            lacking = ", ".join(f"`{option[0]}`" for option in theirs if option not in shared)
            lines += [f"Those of [`{other}`](#{other}){lacking and ', except '}{lacking}.", ""]
            options = [option for option in options if option not in shared]
    if options:
        lines += ["| Option | Default | Does |", "|---|---|---|"]
        lines += [_row(*option) for option in options] + [""]
    return "\n".join(lines if lines[2:] else [*lines, "Only those of [`load`](#load).", ""])


def _row(name, default, does):
    shown = "" if default in ("None", "()") else f"`{default}`"
    return f"| `{name}` | {shown} | " + does.replace("|", r"\|") + " |"


if __name__ == "__main__":
    PAGE.write_text(page())
