"""Several datasets' mappings, side by side."""

import pandas as pd

from hettui.engine.mapping.comparison import Comparison
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.views.document import Table, View
from hettui.views.results.mapping import (
    fragile_cautions,
    mapping_cautions,
    mapping_data,
    marked_types,
)


def comparison_view(result: Comparison) -> View:
    """Each attack's type in each dataset, then the thresholds and the scores."""
    mappings = result.mappings
    scores = result.attacks[["dataset", "attack", "rows", *SCORE_NAMES]].assign(
        type=[name for mapping in mappings.values() for name in marked_types(mapping)]
    )
    return View(
        title="Mappings side by side",
        facts={},
        tables=(
            Table("Types", result.types.reset_index(allow_duplicates=True)),
            Table("Datasets and their thresholds", datasets_frame(result)),
            Table("Scores", scores),
        ),
        data={
            "settings": result.settings,
            "datasets": [{"dataset": name, **mapping_data(m)} for name, m in mappings.items()],
        },
        cautions=(
            *comparison_cautions(result),
            *(f"{name}: {line}" for name, m in mappings.items() for line in fragile_cautions(m)),
        ),
        records=result.attacks.drop(columns="contextual_shares"),
    )


def datasets_frame(result: Comparison) -> pd.DataFrame:
    """A line for each dataset, with its size, order and thresholds."""
    return pd.DataFrame(
        {
            "dataset": name,
            "rows": mapping.measures.scope.rows,
            "features": len(mapping.measures.features),
            "order": mapping.measures.order.verdict.value,
            **mapping.thresholds,
        }
        for name, mapping in result.mappings.items()
    )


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
