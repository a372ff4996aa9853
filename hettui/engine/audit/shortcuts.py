"""Shortcuts: rules on one column that pick out one class, or all attacks.

A bounded sample proposes the rules, Fisher's exact test with a Bonferroni correction drops those
that chance could give, and one pass over all rows measures the rest.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import EXACT_FLOATS, Bools, Floats, Ints
from hettui.core.progress import Progress, silent
from hettui.engine.audit.rules import ColumnRule, Tally, log_binomial, rules_of
from hettui.engine.audit.sample import stratified_rows, weights_of
from hettui.engine.audit.settings import AuditSettings
from hettui.engine.evaluation.confusion import mcc_of
from hettui.flows.filters.blocks import Block
from hettui.flows.filters.conditions import compiled
from hettui.flows.filters.syntax import parse
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

_SAMPLE_ROWS = 10_000
_QUICK_SAMPLE_ROWS = 2_000
_FEWEST_ROWS = 5
_MOST_CLASSES = 100
_CHANCE = 0.01  # of any false shortcut in a dataset
_MARGIN = 0.03  # by which a sample's MCC may miss that of all rows
_SIMPLER_WITHIN = 0.02
_FEW_VALUES = 32
_RARE_VALUE = 0.01  # of all rows
_PAIRS = 200
_MOSTLY = 0.75
_FIXED_COLUMNS = 0.6
_UNSEEN_ROWS = 3  # a sample that shows none of a kind of row may have missed so many (95%)
_STRETCHES = 8
_COLUMNS = ["column", "class", "kind", "filter", "rows", "recall", "precision", "mcc"]


def find_shortcuts(flows: Flows, least_mcc: float, progress: Progress = silent) -> pd.DataFrame:
    """Each column's shortcut for each class, strongest first, with its figures on all rows."""
    if np.count_nonzero(flows.class_counts) < 2:
        return pd.DataFrame(columns=_COLUMNS)
    sample = _Sample.of(flows, _SAMPLE_ROWS, progress)
    found = _measured(
        sample, list(sample.proposals(flows.features, least_mcc, _MARGIN, progress)), progress
    )
    found = found[found["mcc"] >= least_mcc]
    return found.sort_values("mcc", ascending=False, kind="stable", ignore_index=True)


def marked_columns(
    flows: Flows, columns: Sequence[str], progress: Progress = silent, *, quick: bool = False
) -> tuple[str, ...]:
    """Those of `columns` that hold a shortcut. Only a doubtful rule is measured on all rows.

    `quick` takes a smaller sample, and trusts its MCC for a common class. So it can miss a set of
    very many values, or misjudge a rule that is close to the threshold.
    """
    if np.count_nonzero(flows.class_counts) < 2:
        return ()
    least = AuditSettings.leak_mcc
    sample = _Sample.of(flows, _QUICK_SAMPLE_ROWS if quick else _SAMPLE_ROWS, progress)
    margin = 0 if quick else _MARGIN
    proposed = list(sample.proposals(columns, least, margin, progress))
    marked = {one.column for one in proposed if one.lowest_mcc >= least + margin}
    proposed.sort(key=attrgetter("lowest_mcc"))
    likeliest = list({one.column: one for one in proposed}.values())
    for rules in (likeliest, [one for one in proposed if one not in likeliest]):
        measured = _measured(sample, [one for one in rules if one.column not in marked], progress)
        marked.update(measured["column"][measured["mcc"] >= least])
    return tuple(name for name in columns if name in marked)


@dataclass(frozen=True)
class _Proposal:
    column: str
    rule: ColumnRule
    lowest_mcc: float
    """What it has if it also picks rows of other classes that the sample is too small to show."""


@dataclass(frozen=True, eq=False)
class _Sample:
    flows: Flows
    cells: dict[str, NDArray[Any]]
    labels: Ints

    @classmethod
    def of(cls, flows: Flows, size: int, progress: Progress) -> "_Sample":
        rows = stratified_rows(flows, size, progress)
        jobs = [(flows, part) for part in np.array_split(rows, flows.runner.workers) if len(part)]
        cells, labels = zip(*flows.runner.run(_read, jobs, "Sampling", progress), strict=True)
        lines = map(np.concatenate, zip(*cells, strict=True))
        return cls(flows, dict(zip(flows.features, lines, strict=True)), np.concatenate(labels))

    @cached_property
    def targets(self) -> dict[str, Bools]:
        """The classes that each target takes in: all attacks, and each class that is not tiny."""
        counts = self.flows.class_counts
        names = self.flows.classes.names
        classes = np.arange(len(names))
        targets = {}
        if counts[NORMAL] and np.count_nonzero(counts) > 2:
            targets["any attack" if "attack" in names else "attack"] = classes != NORMAL
        largest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
        targets |= {names[place]: classes == place for place in np.roll(np.sort(largest), -1)}
        return {name: own for name, own in targets.items() if counts[own].sum() >= _FEWEST_ROWS}

    @cached_property
    def members(self) -> Bools:
        """Targets by classes."""
        return np.array([*self.targets.values()], bool).reshape(-1, len(self.flows.classes.names))

    @cached_property
    def weights(self) -> Floats:
        """How many rows each of the sample's stands for."""
        return weights_of(self.flows, self.labels)

    @cached_property
    def bits(self) -> NDArray[np.uint64]:
        """Each row's cells and label, in a form in which a missing number equals another."""
        lines = np.column_stack([*self.cells.values(), self.labels])
        return lines.astype(float, order="C").view(np.uint64)

    @cached_property
    def distinct(self) -> Ints:
        """The rows that repeat no earlier one."""
        lines = self.bits
        records = pa.Array.from_buffers(
            pa.binary(lines[0].nbytes), len(lines), [None, pa.py_buffer(lines)]
        )
        return np.unique(records.dictionary_encode().indices.to_numpy(), return_index=True)[1]

    def proposals(
        self, columns: Sequence[str], least: float, margin: float, progress: Progress
    ) -> Iterator[_Proposal]:
        """For each column and target, the simplest rule that is nearly as good as any."""
        for done, name in enumerate(columns):
            progress("Seeking shortcuts", done, len(columns))
            column = self.flows.column(name)
            values, of_row = np.unique(self.cells[name], return_inverse=True)
            if len(values) < 2:
                continue
            tally = self._tally(of_row, len(values))
            by_target: dict[int, list[ColumnRule]] = {}
            for rule in rules_of(self.flows, column, values, tally, max(least - margin, least / 2)):
                if self._beats_chance(rule, of_row) and not self._lists_copies(rule, of_row):
                    by_target.setdefault(rule.target, []).append(rule)
            for _, rules in sorted(by_target.items()):
                best = max(rule.mcc for rule in rules)
                enough = max(best - _SIMPLER_WITHIN, min(best, least))
                rule = min((one for one in rules if one.mcc >= enough), key=attrgetter("terms"))
                yield _Proposal(name, rule, self._lowest_mcc(rule, tally))

    @cached_property
    def _memberships(self) -> tuple[Ints, Ints]:
        """Each pair of a target and one of its rows."""
        targets, rows = np.nonzero(self.members[:, self.labels])
        return targets, rows

    def _tally(self, of_row: Ints, values: int) -> Tally:
        targets, rows = self._memberships
        cells = targets * values + of_row[rows]
        own = np.bincount(cells, self.weights[rows], len(self.members) * values).astype(float)
        seen = np.bincount(of_row).astype(float)
        totals = np.bincount(of_row, self.weights).astype(float)
        return Tally(own.reshape(-1, values), totals, seen)

    def _beats_chance(self, rule: ColumnRule, of_row: Ints) -> bool:
        """A column of many values can name any row, so there a row's copies add no evidence."""
        rows = self.distinct if len(rule.picks) > _FEW_VALUES else slice(None)
        picked = rule.picks[of_row[rows]]
        own = self.members[rule.target, self.labels[rows]]
        size, chosen, caught = map(int, (own.sum(), picked.sum(), (own & picked).sum()))
        log_chance = (
            log_binomial(size, caught)
            + log_binomial(len(own) - size, chosen - caught)
            - log_binomial(len(own), chosen)
        )
        log_tries = rule.log_choices + math.log(len(self.cells) * len(self.members))
        return log_chance + log_tries < math.log(_CHANCE)

    def _lists_copies(self, rule: ColumnRule, of_row: Ints) -> bool:
        """Whether its rare values only name rows that were copied with small changes.

        Then two rows with one value agree in most of the columns in which the class varies.
        """
        if rule.terms < 2 or len(rule.picks) <= _FEW_VALUES:
            return False
        rows = np.flatnonzero(rule.picks[of_row] & self.members[rule.target, self.labels])
        if self.weights[rows].sum() > _RARE_VALUE * rule.terms * len(self.flows):
            return False
        rows = rows[np.argsort(of_row[rows], kind="stable")]
        pairs = np.flatnonzero(of_row[rows[1:]] == of_row[rows[:-1]])
        if not len(pairs):
            return False
        pairs = pairs[:: len(pairs) // _PAIRS + 1]
        own = self.bits[rows[pairs]]
        with_twin = (own == self.bits[rows[pairs + 1]]).mean(axis=0)
        with_any = (own == self.bits[np.random.default_rng(0).choice(rows, len(own))]).mean(axis=0)
        fixed = with_twin[with_any < _MOSTLY] > _MOSTLY
        return bool(fixed.sum() > 2 and fixed.mean() > _FIXED_COLUMNS)

    def _lowest_mcc(self, rule: ColumnRule, tally: Tally) -> float:
        """Each value that was chosen for what the sample lacks may hide rows of other classes."""
        unseen = (_UNSEEN_ROWS + rule.terms - 1) * (self.weights.max() - 1)
        caught = tally.own[rule.target, rule.picks].sum()
        return float(tally.mcc(rule.target, caught, tally.rows[rule.picks].sum() + unseen))


def _read(flows: Flows, rows: Ints) -> tuple[list[NDArray[Any]], Ints]:
    floats = flows.read(rows, flows.features, raw=True)
    lines = list(floats)
    for place in np.flatnonzero((np.abs(floats) >= EXACT_FLOATS).any(axis=1)):
        if flows.is_wide(name := flows.features[place]):
            lines[place] = flows.exact(rows, name)
    return lines, flows.labels(rows)


def _measured(sample: _Sample, proposed: list[_Proposal], progress: Progress) -> pd.DataFrame:
    flows = sample.flows
    if not proposed:
        return pd.DataFrame(columns=_COLUMNS)
    filters = [one.rule.filter() for one in proposed]
    targets = [one.rule.target for one in proposed]
    members = sample.members[targets]
    blocks = flows.runner.blocks(len(flows), 1)
    step = math.ceil(len(blocks) / _STRETCHES)
    jobs = [(flows, blocks[at : at + step], filters, members) for at in range(0, len(blocks), step)]
    passing: Any = sum(flows.runner.run(_count_passing, jobs, "Confirming shortcuts", progress))
    picked, caught = passing.T
    sizes = members @ flows.class_counts
    cells = (
        [one.column for one in proposed],
        np.array([*sample.targets], object)[targets],
        [one.rule.kind for one in proposed],
        filters,
        picked,
        caught / sizes,
        caught / picked.clip(1),
        mcc_of(caught, picked - caught, sizes, len(flows) - sizes),
    )
    return pd.DataFrame(dict(zip(_COLUMNS, cells, strict=True)))


def _count_passing(flows: Flows, blocks: list[slice], filters: list[str], members: Bools) -> Ints:
    """For each filter, the rows that pass, and those of them in its line of `members`."""
    tests = [compiled(parse(text), flows, False) for text in filters]
    targets, target_of = np.unique(members, axis=0, return_inverse=True)
    counts = np.zeros((len(tests), 2), np.int64)
    for rows in blocks:
        block = Block(flows, rows)
        labels = flows.labels(rows)
        inside = [_among(labels, classes) for classes in targets]
        for line, test, target in zip(counts, tests, target_of.ravel(), strict=True):
            passes = test(block)
            line += np.count_nonzero(passes), np.count_nonzero(passes & inside[target])
    return counts


def _among(labels: Ints, classes: Bools) -> Bools:
    """A target is one class or all attacks, so one comparison tells."""
    inside: Bools = labels == int(classes.argmax()) if classes.sum() == 1 else labels != NORMAL
    return inside
