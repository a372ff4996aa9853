"""The paper's own scores, for when the data is one of its five datasets."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hettui.flows.table import Flows


class PublishedAttack(NamedTuple):
    """One attack's scores and type, as the paper prints them."""

    attack: str
    point: float
    collective: float
    contextual: float
    type: str


@dataclass(frozen=True, eq=False)
class Published:
    """The paper's mapping of one dataset."""

    dataset: str
    formats: list[str]
    rows: int
    features: int
    thresholds: list[float]
    skipped: list[str]
    attacks: list[PublishedAttack]

    def find(self, name: str) -> PublishedAttack | None:
        """The paper's entry for an attack, however its name is spelt."""
        return next((entry for entry in self.attacks if _key(entry.attack) == _key(name)), None)


@cache
def published_datasets() -> tuple[Published, ...]:
    """The five datasets that the paper maps."""
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return tuple(
        Published(name, **table | {"attacks": [PublishedAttack(*row) for row in table["attacks"]]})
        for name, table in tables.items()
    )


def published_for(flows: Flows) -> Published | None:
    """The dataset that has this format and some of these attacks, if just one fits best."""
    attacks = flows.classes.names[1:]
    fits = {
        dataset: _fit(dataset, flows)
        for dataset in published_datasets()
        if flows.origin.format in dataset.formats and any(map(dataset.find, attacks))
    }
    best = [dataset for dataset, fit in fits.items() if fit == max(fits.values())]
    return best[0] if len(best) == 1 else None


def _fit(dataset: Published, flows: Flows) -> tuple[bool, bool, bool]:
    """NDSec-1's parts share a format: their size, the file's name or the attacks tell which."""
    known = {_key(name) for name in [*dataset.skipped, *(a.attack for a in dataset.attacks)]}
    part = dataset.dataset.split()[-1].casefold()
    return (
        len(flows.store) == dataset.rows,
        all(part in Path(file).name.casefold() for file in flows.origin.files),
        known >= set(map(_key, flows.classes.names[1:])),
    )


def _key(name: str) -> str:
    """The paper writes `Exploit` for `Exploits`, and `XSS` for `Web Attack - XSS`."""
    letters = re.sub(r"[^a-z0-9]", "", name.casefold())
    return (letters.removeprefix("webattack") or letters).removesuffix("s")
