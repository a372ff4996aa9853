"""The paper's scores beside ours."""

import pandas as pd

from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.published import Published, PublishedAttack
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.views.document import Numeral, Table


def published_tables(result: MapResult) -> list[Table]:
    """One table if the data is one of the paper's datasets, and else none."""
    published = result.measures.published
    if published is None:
        return []
    rows = [
        {
            "attack": ours["attack"],
            **{x: Numeral(f"{ours[x]:.2f} ({ours[f'paper_{x}']:.2f})") for x in SCORE_NAMES},
            "paper's type": ours["paper_type"],
            "same": ours["same"],
        }
        for ours in beside_published(result, published).to_dict("records")
    ]
    note = f"The paper's scores are in brackets. {published_note(result, published)}"
    return [Table(f"Beside the paper's {published.dataset}", pd.DataFrame(rows), note)]


def beside_published(result: MapResult, published: Published) -> pd.DataFrame:
    """The attacks that both score, with the paper's figures in `paper_` columns."""
    found = {place: published.find(name) for place, name in enumerate(result.measures.attacks)}
    shared = {place: entry for place, entry in found.items() if entry}
    theirs = pd.DataFrame(list(shared.values()), list(shared), PublishedAttack._fields)
    both = result.attacks[["attack", *SCORE_NAMES, "type"]].join(
        theirs.add_prefix("paper_"), how="inner"
    )
    return both.assign(same=both["type"] == both["paper_type"])


def published_note(result: MapResult, published: Published) -> str:
    """Why the two may differ."""
    measures = result.measures
    notes = []
    rows = measures.scope.rows
    features = len(measures.features)
    if rows < published.rows:
        notes.append(f"Only part of it is loaded: {rows:,} of {published.rows:,} rows.")
    elif rows > published.rows:
        notes.append(f"The paper has {published.rows:,} rows, not {rows:,}.")
    if features != published.features:
        notes.append(f"The paper has {published.features} features, not {features}.")
    if result.settings not in (MapSettings(), MapSettings(count_constant=True)):
        notes.append("These settings are not the paper's.")
    return " ".join(notes) or "The rows and features are as many as the paper's."


def published_data(result: MapResult) -> dict[str, object] | None:
    """The paper's figures for JSON, if the data is one of its datasets."""
    published = result.measures.published
    if published is None:
        return None
    ours = {published.find(name): name for name in result.measures.attacks}
    return {
        "dataset": published.dataset,
        "rows": published.rows,
        "features": published.features,
        "partial": result.measures.scope.rows < published.rows,
        "note": published_note(result, published),
        "thresholds": dict(zip(SCORE_NAMES, published.thresholds, strict=True)),
        "attacks": [{**entry._asdict(), "ours": ours.get(entry)} for entry in published.attacks],
    }
