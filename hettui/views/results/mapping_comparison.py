"""Several datasets' mappings, side by side."""

import pandas as pd

from hettui.engine.mapping.comparison import Comparison
from hettui.views.document import Table, View
from hettui.views.results.charts.mapping import comparison_charts
from hettui.views.results.mapping import (
    CHANCE_NOTE,
    KEPT_NOTE,
    flat_records,
    mapping_cautions,
    mapping_data,
    marked_types,
    scores_frame,
    type_cautions,
)


def comparison_view(result: Comparison) -> View:
    """Each attack's type in each dataset, then the thresholds and the scores."""
    mappings = result.mappings
    types = result.spellings.copy()
    for name, mapping in mappings.items():
        marked = dict(zip(mapping.measures.attacks, marked_types(mapping), strict=True))
        types[name] = types[name].map(marked)
    scores = scores_frame(result.attacks)
    scores.insert(0, "dataset", result.attacks["dataset"])
    scores.insert(2, "rows", result.attacks["rows"])
    return View(
        title="Mappings side by side",
        facts={},
        tables=(
            Table("Types", types.reset_index(allow_duplicates=True), KEPT_NOTE),
            Table("Datasets and their thresholds", datasets_frame(result)),
            Table("Scores, each beside its chance level", scores, CHANCE_NOTE),
        ),
        data={
            "settings": result.settings,
            "datasets": [{"dataset": name, **mapping_data(m)} for name, m in mappings.items()],
        },
        cautions=(
            *comparison_cautions(result),
            *(f"{name}: {line}" for name, m in mappings.items() for line in type_cautions(m)),
        ),
        records=flat_records(result.attacks),
        charts=lambda: comparison_charts(mappings),
    )


def datasets_frame(result: Comparison) -> pd.DataFrame:
    """A line for each dataset, with its size, order and thresholds."""
    frame = pd.DataFrame(
        {
            "dataset": name,
            "rows": mapping.measures.scope.rows,
            "features": len(mapping.measures.features),
            "order": mapping.measures.order.verdict.value,
            **mapping.thresholds,
            "excluded": ", ".join(mapping.measures.scope.excluded),
        }
        for name, mapping in result.mappings.items()
    )
    return frame if frame["excluded"].any() else frame.drop(columns="excluded")


def comparison_cautions(result: Comparison) -> list[str]:
    """Each caution once, with the datasets that it holds for."""
    mappings = result.mappings
    affected: dict[str, list[str]] = {}
    for name, mapping in mappings.items():
        for line in mapping_cautions(mapping):
            affected.setdefault(line, []).append(name)
    cautions = [f"{', '.join(names)}: {line}" for line, names in affected.items()]
    if len({frozenset(mapping.measures.features) for mapping in mappings.values()}) > 1:
        cautions.append(
            "The features differ, so point and contextual scores are not like for like. "
            "--features portable gives flow logs the same ones."
        )
    return cautions
