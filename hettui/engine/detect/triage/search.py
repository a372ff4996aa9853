"""Choosing the incidents to show: by severity, behaviour, verdict, their words and their flows."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from hettui.core.errors import SettingError
from hettui.engine.detect.behaviours.names import INDICATORS, NAMES
from hettui.engine.detect.incidents.incident import Incident
from hettui.engine.detect.incidents.table import SEVERITIES, IncidentTable
from hettui.engine.detect.lists.clauses import BEHAVIOUR, QUOTED, take_choice
from hettui.engine.detect.settings import MOST_SHOWN, DetectSettings
from hettui.engine.detect.triage.verdicts import NONE, VERDICTS, Verdicts
from hettui.flows.addresses import address_of
from hettui.flows.filters import FilterError, all_of, check_filter

_PIECE = rf"(?:{QUOTED}|[^\s=!<>~,])"
_TERM = re.compile(rf"(?:\s*[=!<>~,]+\s*|\d{{4}}-\d\d-\d\d \d|{_PIECE})+")
_OF_A_FILTER = re.compile(r"(?i:and|or|not)$|[^\"']*[=<>~()&|]|[\"'].*[\"']\s*[=!<>~]")


@dataclass(frozen=True)
class Search:
    """What `--find` asks for. An empty part asks for nothing."""

    severities: tuple[str, ...]
    behaviours: tuple[str, ...]
    verdicts: tuple[str, ...]
    words: tuple[str, ...]
    where: str
    """A filter that one of an incident's flows must pass."""

    @classmethod
    def parse(cls, text: str) -> "Search":
        """A word with no operator is text to look for, and an address stands for `host=` it."""
        try:
            severities, text = take_choice(text, "severity", SEVERITIES)
            behaviours, text = take_choice(text, BEHAVIOUR, NAMES)
            verdicts, text = take_choice(text, "verdict", (*VERDICTS, NONE))
            terms = _TERM.findall(text)
            plain = [term for term in terms if not _OF_A_FILTER.match(term)]
            hosts = [f"host={term}" for term in plain if address_of(term)]
            has_filter = any(re.search("[=<>~]", term) for term in terms if term not in plain)
            where = all_of(" ".join(t for t in terms if has_filter and t not in plain), *hosts)
            check_filter(where)
        except FilterError as error:
            raise SettingError(f"find: {error.cause}") from None
        loose = plain if has_filter else terms
        words = tuple(term.strip("\"'").casefold() for term in loose if not address_of(term))
        return cls(severities, behaviours, verdicts, words, where)

    def has_words(self, incident: Incident) -> bool:
        """Whether all of the words occur in what is told of it."""
        told = incident.name, incident.behaviour, incident.severity, incident.direction
        more = incident.domain, incident.verdict, incident.note, str(incident.id)
        text = " ".join(filter(None, [*told, *more, incident.summary, *incident.reasons]))
        return all(word in text.casefold() for word in self.words)


def chosen(
    table: IncidentTable,
    settings: DetectSettings,
    standing: Verdicts,
    told: Callable[[list[int]], list[Incident]],
    with_flows: Callable[[str], Iterable[int]],
) -> list[Incident]:
    """The incidents that match, in order of rank. Indicators take nothing from the budget.

    `told` gives some ids' incidents, and `with_flows` the ids that have a flow passing a filter.
    """
    search = Search.parse(settings.find or "")
    lines = table.lines.loc[table.ranked(settings.show)]
    if search.severities:
        lines = lines[np.isin(np.take(SEVERITIES, lines["severity"]), search.severities)]
    if search.behaviours:
        lines = lines[np.isin(np.take(NAMES, lines["behaviour"]), search.behaviours)]
    if search.verdicts:
        words = [standing[at].verdict if at in standing else NONE for at in lines.index]
        lines = lines[np.array([word in search.verdicts for word in words], bool)]
    if search.where:
        lines = lines[lines.index.isin(list(with_flows(search.where)))]
    if search.words:
        every = told(lines.index[:MOST_SHOWN].tolist())
        lines = lines.loc[[one.id for one in every if search.has_words(one)]]
    is_free = lines["behaviour"] == INDICATORS
    return told(lines.index[is_free | ((~is_free).cumsum() <= settings.budget)].tolist())
