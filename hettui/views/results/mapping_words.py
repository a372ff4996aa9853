"""A type in plain words: what it means, why an attack has it, and the reasons to doubt it."""

from collections.abc import Mapping
from itertools import compress, product
from typing import Any

from hettui.core.wording import counted
from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.types import SCORE_NAMES, type_name
from hettui.views.text import share_text

MappedAttack = Mapping[str, Any]
"""A row of `MapResult.attacks`."""

HYBRIDS = {
    type_name(*passes): "+".join(compress(SCORE_NAMES, passes))
    for passes in product([False, True], repeat=3)
    if sum(passes) > 1
}
"""The paper's names for two traits or three, with the scores that each passes."""


def attack_rows(result: MapResult) -> list[MappedAttack]:
    """Each attack's row, with its `type` in words."""
    records = result.attacks.assign(type=result.type_names).to_dict("records")
    return [{str(key): value for key, value in row.items()} for row in records]


def with_meaning(name: str) -> str:
    """A type's name, and for one of the paper's hybrids the scores that it passes."""
    return f"{name} ({HYBRIDS[name]})" if name in HYBRIDS else name


def marked_type(attack: MappedAttack) -> str:
    """The type, with the share of resamples that keep it and a word for each doubt."""
    marks = [f"kept {share_text(attack['kept']) or 'unknown'}"]
    marks += ["fragile"] * attack["fragile"]
    marks += [f"{score} by chance" for score in attack["passes_by_chance"]]
    return f"{attack['type']} ({', '.join(marks)})"


def reason_text(attack: MappedAttack, result: MapResult) -> str:
    """The type, what it means, and what the attack's flows do to earn it."""
    neighbours = 2 * result.settings.collective_window
    traits = {
        "point": f"far from normal in {counted(len(attack['point_features']), 'feature')}",
        "collective": f"fills {attack['collective']:,.0f} of the {neighbours:,} flows around it",
        "contextual": "unlike nearby normal flows in "
        + counted(len(attack["contextual_features"]), "feature"),
    }
    shown = [trait for score, trait in traits.items() if attack[f"is_{score}"]]
    return f"{with_meaning(attack['type'])}: {'; '.join(shown) or 'no score passes its threshold'}."


def doubts(attack: MappedAttack) -> list[str]:
    """What speaks against the type. Each phrase can follow the attack's name and "is"."""
    found = [f"fragile: {'; '.join(attack['fragile_causes'])}."] if attack["fragile"] else []
    return found + [
        f"no more {score} than chance: {attack[score]:,.1f} against "
        f"{attack[f'{score}_chance']:,.1f} for random rows (p = {attack[f'{score}_p']:.2g})."
        for score in attack["passes_by_chance"]
    ]


def passes_text(attack: MappedAttack) -> str:
    """The scores that pass, with a word on each that is no better than chance."""
    return ", ".join(
        f"{score} (no better than chance)" if score in attack["passes_by_chance"] else score
        for score in SCORE_NAMES
        if attack[f"is_{score}"]
    )
