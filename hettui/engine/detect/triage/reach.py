"""From an incident to a safelist's line, and from a line to the incidents that it hides."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from hettui.engine.detect.behaviours.names import INDICATOR, NAMES
from hettui.engine.detect.facts import Mark, has
from hettui.engine.detect.incidents.incident import SEVERAL, Incident
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.flows.addresses import address_of
from hettui.flows.filters import quoted

RULE_COLUMNS = ("line", "rule", "comment", "until", "expired", "flows", "incidents", "behaviours")


class Reach(NamedTuple):
    """One way to safelist an incident."""

    words: str
    rule: str


def reaches(incident: Incident, table: IncidentTable) -> list[Reach]:
    """The lines that would hide it, the narrowest first."""
    network = table.explanation.network
    conversations = network.table[table.places[table.members(incident.id)]]

    def shared(field: str) -> str:
        keys = conversations[field]
        return network.names.of(keys[0]) if (keys == keys[0]).all() else ""

    behaviour = _condition("behaviour", incident.behaviour)
    service = _condition("proto", shared("protocol"))
    if not has(conversations["marks"], Mark.ICMP).any():
        service += _condition("dport" if network.schema.ports else "service", shared("service"))
    if not network.schema.hosts:
        service += _condition("state", shared("source"))
    source = _condition("src", incident.source)
    domain = _condition("domain", incident.domain)
    # A domain's address may change, or be a proxy's or a CDN's that serves many others.
    target = domain or _condition("dst", incident.destination)
    kind = "domain" if domain else "destination"
    narrowest = source + target + service
    options = [("This behaviour here" if narrowest else "This behaviour anywhere", narrowest)]
    options = [(words, parts + behaviour) for words, parts in options]
    if incident.behaviour == INDICATOR:
        listed = re.sub(r" ?(-|\.\.) ?(?=[\da-f.:]+$)", "..", incident.indicator or "")
        is_range = all(map(address_of, listed.split("..")))
        host = f"host={listed if is_range else incident.indicator}"
        options = [*options[: bool(narrowest)], ("This indicator", [host, *behaviour])]
    else:
        options += [
            (
                "This conversation" if service else "All between these two",
                narrowest if source and target else [],
            ),
            ("This behaviour from this source", source and source + behaviour),
            (f"This behaviour to this {kind}", target and target + behaviour),
            ("All from this source", source),
            (f"All to this {kind}", target),
        ]
    by_rule = {" ".join(parts): words for words, parts in reversed(options) if parts}
    rules = dict.fromkeys(" ".join(parts) for _, parts in options if parts)
    return [Reach(by_rule[rule], rule) for rule in rules]


def rule_table(table: IncidentTable) -> pd.DataFrame:
    """Each line of the safelist, with the flows that it takes out of incidents, and of which."""
    lists = table.detector.lists
    hidden = table.hidden
    rows = []
    for rule in lists.given.safelist.rules:
        is_own = np.isin(hidden["key"], lists.hidden.matched.get(rule.text, []))
        own = hidden[is_own & np.isin(np.take(NAMES, hidden["behaviour"]), rule.behaviours)]
        behaviours = np.take(NAMES, np.unique(own["behaviour"])).tolist()
        effect = int(own["flows"].sum()), own["id"].nunique(), behaviours
        until = rule.until and rule.until.isoformat()
        rows.append((rule.line, rule.text, rule.comment, until, rule.is_expired, *effect))
    return pd.DataFrame(rows, columns=list(RULE_COLUMNS))


def _condition(name: str, value: str | None) -> list[str]:
    """None for a value that differs among the flows, or that a line could not hold."""
    if not value or value == SEVERAL or not value.isprintable():
        return []
    is_plain = address_of(value) or (re.fullmatch(r"[a-z]+|\d+", value) and name not in _HOSTS)
    return [f"{name}={value if is_plain and '%' not in value else quoted(value)}"]


_HOSTS = ("src", "dst", "domain")
