"""The three anomaly types and their four hybrids."""

from enum import StrEnum


class AnomalyType(StrEnum):
    """The paper's seven types. Each hybrid shows two traits or all three, as `_TYPES` lists."""

    POINT = "point"
    COLLECTIVE = "collective"
    CONTEXTUAL = "contextual"
    SERRIFORM = "serriform"
    UNITEXTUAL = "unitextual"
    POLYTEXTUAL = "polytextual"
    POLYFORM = "polyform"


SCORE_NAMES = ("point", "collective", "contextual")
"""The paper's three association scores, in the order that every matrix of scores has them."""

_TYPES = {
    (True, False, False): AnomalyType.POINT,
    (False, True, False): AnomalyType.COLLECTIVE,
    (False, False, True): AnomalyType.CONTEXTUAL,
    (True, True, False): AnomalyType.SERRIFORM,
    (True, False, True): AnomalyType.UNITEXTUAL,
    (False, True, True): AnomalyType.POLYTEXTUAL,
    (True, True, True): AnomalyType.POLYFORM,
}


def anomaly_type(point: bool, collective: bool, contextual: bool) -> AnomalyType:
    """The type of what shows these traits. What shows none is contextual by default."""
    return _TYPES.get((point, collective, contextual), AnomalyType.CONTEXTUAL)


def type_name(point: bool, collective: bool, contextual: bool) -> str:
    """The type in words, telling contextual by default from contextual that was earned."""
    name = anomaly_type(point, collective, contextual).value
    return name if point or collective or contextual else f"{name} by default"
