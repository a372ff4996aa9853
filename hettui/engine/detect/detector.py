"""`Detector`: the steps that `detect` takes once, and `watch` for each read of its log.

Connections are counted into conversations, behaviours explain some of those, and then each
connection is scored: by its behaviour, or as an outlier.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints, Rows
from hettui.core.progress import Progress
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.behaviours.registry import BEHAVIOURS
from hettui.engine.detect.conversations import NAMED, Conversations, keys_of
from hettui.engine.detect.explanation import UNEXPLAINED, Explanation
from hettui.engine.detect.facts import FactReader, Mark, Table
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.lists.checking import Listed, Lists, UserLists
from hettui.engine.detect.names import Names
from hettui.engine.detect.network import Network, Schema
from hettui.engine.detect.outliers.alerts import Alerts, Flagged
from hettui.engine.detect.outliers.bins import BinReader, Bins
from hettui.engine.detect.outliers.neighbours import STRETCH, local_surprisals
from hettui.engine.detect.outliers.rarity import LEAST_FLOWS, Rarity
from hettui.engine.detect.outliers.sample import Sample, is_drawn
from hettui.engine.detect.outliers.score import COMPONENTS, outlier_components
from hettui.engine.detect.parameters import Parameters
from hettui.engine.detect.settings import AlertSettings
from hettui.flows.table import ALL, Flows

Components = NDArray[np.float32]
"""A line for each of `COMPONENTS`, and an entry for each connection. Their sum is its score."""

_FACT_COLUMNS = 16
_SCORE_COLUMNS = 10  # the working arrays of a block; a bin takes little beside one
_COMPONENT_OF = np.array([COMPONENTS.index(behaviour.type.value) for behaviour in BEHAVIOURS])


@dataclass(frozen=True, eq=False)
class Counted:
    """Connections that have been counted, and the means to read them again."""

    facts: FactReader
    bins: BinReader
    places: Ints
    """Each one's conversation."""
    kinds: Ints
    by_time: Rows
    """The order in which they were counted."""

    @property
    def flows(self) -> Flows:
        """The connections."""
        return self.facts.flows


class Margin(NamedTuple):
    """The connections just before some others, which are neighbours of the first of those."""

    bins: Bins
    counts: Bools


class ConnectionScores(NamedTuple):
    """Some connections' scores."""

    components: Components
    is_flagged: Bools


class Detector:
    """The conversations and alerts so far. `columns` are those that outliers are scored on."""

    def __init__(
        self,
        columns: Sequence[str],
        settings: AlertSettings,
        baseline: Baseline,
        parameters: Parameters = Parameters(),  # noqa: B008
    ) -> None:
        self.columns = tuple(columns)
        self.parameters = parameters
        self.schema = Schema()
        self.names = Names()
        self.conversations = Conversations(settings.gap)
        self.alerts = Alerts(Conversations(settings.gap))
        self.lists = Lists(settings.gap)
        self.connections = 0
        self.flagged = 0
        self.is_whole = True
        self.use(settings, baseline)

    def use(self, settings: AlertSettings, baseline: Baseline) -> None:
        """Score with these from now on."""
        self.settings = settings
        self.baseline = baseline
        self.lists.given = UserLists.of(settings)
        self.threshold = baseline.threshold(settings, self.parameters)

    def count(self, flows: Flows, progress: Progress, is_new: Bools | None = None) -> Counted:
        """Add these connections to their conversations. Those that are not new only continue.

        They are taken in order of time, since gaps and rates mean nothing in any other.
        """
        self.schema = Schema._make(map(max, self.schema, Schema.of(flows)))
        reader = FactReader(flows, self.names, self.connections)
        places = np.empty(len(flows), np.int32)
        kinds = np.empty(len(flows), np.int32)
        order = reader.time_order() if self.schema.hosts else None

        def read(block: slice) -> tuple[Rows, Table, Hashes]:
            rows = block if order is None else order[block]
            facts = reader.read(rows)
            facts["row"] = reader.first + np.arange(block.start, block.stop)
            kinds[rows] = facts["kind"]
            if is_new is not None:
                facts["marks"] |= ~is_new[rows] * np.uint32(Mark.CONTINUED)
            return rows, facts, keys_of(facts)

        runner = flows.runner.here
        jobs = [(rows,) for rows in runner.blocks(len(flows), _FACT_COLUMNS)]
        each = runner.run(read, jobs, "Grouping conversations", progress)
        for done, (rows, facts, keys) in enumerate(each, 1):
            places[rows] = self.conversations.add(facts, keys, done / len(jobs))
        self.connections += len(flows)
        bins = BinReader(flows, self.columns, self.names)
        return Counted(reader, bins, places, kinds, ALL if order is None else order)

    def explain(self) -> Explanation:
        """Test the conversations so far for every behaviour."""
        known = self.baseline.fitted.traffic if self.baseline.fitted else None
        network = Network(self.conversations.table, self.schema, self.names, known, self.is_whole)
        return Explanation.of(network, self.baseline.mutes)

    def sample(self, counted: Counted, is_open: Bools, among: int) -> Sample:
        """The part of a sample of `among` connections that falls on those that `is_open` marks."""
        first = counted.facts.first
        drawn = [np.empty(0, int)]
        for block in counted.flows.runner.blocks(len(is_open), 1):
            rows = block.start + np.flatnonzero(is_open[block])
            drawn.append(rows[is_drawn(first + rows, among)])
        rows = np.concatenate(drawn)
        table = self.conversations.table
        places = counted.places[rows]
        keys = table["key"][places]
        sources = table["source"][places]
        # By block, or each column would join a one-way log's rows again.
        bins = np.hstack([counted.bins.read(part) for part in drawn])
        return Sample(first + rows, keys, sources, counted.kinds[rows], bins)

    def rarity(self, sample: Sample, prior: Floats | None = None) -> Rarity | None:
        """Against the baseline, or else the sample itself. None if that is too small."""
        weights = sample.weights(self.parameters.damping, self.schema.hosts)
        if fitted := self.baseline.fitted:
            surprisals = fitted.frequencies.surprisals(sample.bins)
            return Rarity.of(fitted.frequencies, fitted.scale, sample, surprisals, weights)
        is_enough = len(weights) >= LEAST_FLOWS and bool(self.columns)
        return Rarity.alone(sample, weights, prior) if is_enough else None

    def score(
        self,
        counted: Counted,
        explanation: Explanation,
        rarity_at: Callable[[int], Rarity | None],
        progress: Progress,
        margin: Margin | None = None,
        blocks: Sequence[slice] = (),
    ) -> ConnectionScores:
        """Score the connections, each block by the rarity for its start, and keep the alerts."""
        flows = counted.flows
        runner = flows.runner.here
        components = np.empty((len(COMPONENTS), len(flows)), np.float32)
        scores = ConnectionScores(components, np.empty(len(flows), bool))

        def score_block(rows: slice) -> Flagged | None:
            block = _BlockScorer(self, counted, explanation, rows, margin)
            return block.score(rarity_at(rows.start), scores)

        jobs = [(rows,) for rows in blocks or self._blocks(counted)]
        for flagged in runner.run(score_block, jobs, "Scoring flows", progress):
            if flagged:
                self.alerts.add(flagged)
        self.flagged += int(np.count_nonzero(scores.is_flagged))
        return scores

    def apply_lists(
        self,
        counted: Counted,
        explanation: Explanation,
        scores: ConnectionScores,
        progress: Progress,
        is_new: Bools | None = None,
    ) -> Listed:
        """Take the safelist's connections out of `scores`, and flag those with an indicator."""
        self.flagged -= int(np.count_nonzero(scores.is_flagged))
        facts = counted.facts
        listed = self.lists.apply(facts, counted.places, explanation, scores, progress, is_new)
        self.flagged += int(np.count_nonzero(scores.is_flagged))
        return listed

    def tidy_names(self) -> pa.Array:
        """Forget the names that nothing refers to, and give the others."""
        tables = self.conversations.table, self.lists.sightings.conversations.table
        used = [table[field] for table in tables for field in NAMED]
        used.append(self.alerts.details["texts"].ravel())
        return self.names.keep(np.concatenate(used))

    def _blocks(self, counted: Counted) -> list[slice]:
        """They end where stretches do, so their size changes no score."""
        rows = len(counted.flows)
        size = counted.flows.runner.rows_per_block(len(self.columns) // 8 + _SCORE_COLUMNS)
        size = max(size // STRETCH, 1) * STRETCH
        starts = range(-(counted.facts.first % STRETCH), rows, size)
        return [slice(max(start, 0), min(start + size, rows)) for start in starts]


@dataclass(frozen=True, eq=False)
class _BlockScorer:
    """The scoring of one block of connections."""

    detector: Detector
    counted: Counted
    explanation: Explanation
    rows: slice
    margin: Margin | None

    def score(self, rarity: Rarity | None, scores: ConnectionScores) -> Flagged | None:
        """Fill in its part of `scores`, and give its outliers."""
        rows = self.rows
        explanation = self.explanation
        places = self.counted.places[rows]
        components = np.zeros((len(COMPONENTS), len(places)))
        if rarity:
            components, is_out_of_place, bins = self._outlier_components(rarity)
        is_muted = explanation.muted[places] > 0
        components[:, is_muted] = np.minimum(components[:, is_muted], 0)
        behaviour = explanation.behaviour[places]
        is_certain = explanation.flags(places, lambda at: self.counted.facts.sent(rows.start + at))
        np.maximum(components, 0, out=components, where=is_certain)
        explained = np.flatnonzero(behaviour != UNEXPLAINED)
        strengths = explanation.strengths(places[explained])
        # A baseline's threshold comes from scores with no leads, and would not hold with them.
        lead = 0.0 if self.detector.baseline.fitted else self.detector.parameters.lead
        strengths[~is_certain[explained]] = lead
        components[_COMPONENT_OF[behaviour[explained]], explained] += strengths
        scores.components[:, rows] = components
        is_flagged = total(scores.components[:, rows]) > self.detector.threshold
        scores.is_flagged[rows] = is_flagged
        outliers = np.flatnonzero(is_flagged & (behaviour == UNEXPLAINED))
        if not (rarity and len(outliers)):
            return None
        positions = rows.start + outliers
        facts = self.counted.facts.read(positions)
        found = components[:, outliers], is_out_of_place[outliers], bins[:, outliers]
        return Flagged.of(facts, *found, positions, self.counted.bins, rarity.frequencies)

    def _outlier_components(self, rarity: Rarity) -> tuple[Floats, Bools, Bins]:
        counted = self.counted
        wider = slice(max(self.rows.start - STRETCH, 0), self.rows.stop)
        bins = counted.bins.read(wider)
        counts = ~self.explanation.is_flagged[counted.places[wider]]
        if self.margin and not wider.start:
            bins = np.hstack([self.margin.bins, bins])
            counts = np.concatenate([self.margin.counts, counts])
        own = slice(len(counts) - (self.rows.stop - self.rows.start), None)
        local = local_surprisals(bins, counts, counted.facts.first + self.rows.stop - len(counts))
        surprisals = rarity.frequencies.surprisals(bins)
        network = self.explanation.network
        sources = network["source"][counted.places[self.rows]] if network.schema.hosts else None
        kinds = counted.kinds[self.rows]
        parameters = self.detector.parameters
        found = outlier_components(rarity, surprisals[own], local[own], kinds, sources, parameters)
        return *found, bins[:, own]


def total(components: Components) -> Floats:
    """The scores that these components add up to."""
    found: Floats = components.sum(axis=0, dtype=float)
    return found
