"""`Fields`: some rows' times, sizes and other columns, by role and whatever their format."""

from collections.abc import Container, Iterable
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.flows.columns import Column, Role
from hettui.flows.store import Location, Store

ADDRESSES = (Role.SOURCE, Role.DESTINATION)
PORTS = (Role.SOURCE_PORT, Role.DESTINATION_PORT)
PACKETS = (Role.PACKETS, Role.SOURCE_PACKETS, Role.DESTINATION_PACKETS)
BYTES = (Role.BYTES, Role.SOURCE_BYTES, Role.DESTINATION_BYTES)
Sizes = tuple[Role, Role, Role]
"""The roles of a total, of what the source sent, and of what came back."""


class RoleColumns(dict[Role, Column]):
    """A column for each role that a table has."""

    @classmethod
    def of(cls, columns: Iterable[Column], excluded: Container[str] = ()) -> Self:
        """The first column of each role."""
        roles = cls()
        for column in columns:
            if column.role and column.name not in excluded:
                roles.setdefault(column.role, column)
        return roles

    def has(self, *roles: Role) -> bool:
        """Whether there is a column for each of these roles."""
        return all(role in self for role in roles)

    def counts_replies(self, sizes: Sizes) -> bool:
        """Whether what came back has a column, or can be had from the total."""
        total, sent, received = sizes
        return self.has(received) or self.has(total, sent)


class Fields:
    """Each column is read once, so do not write to what is given. A missing role is all 0."""

    def __init__(self, store: Store, roles: RoleColumns, location: Location) -> None:
        self.store = store
        self.roles = roles
        self.location = location
        self.count = location.count
        self._raw: dict[str, Floats] = {}
        self._finite: dict[str, Floats] = {}
        self._codes: dict[str, Ints] = {}

    def by(self, roles: RoleColumns) -> Self:
        """The same rows under other roles. The two share whatever either reads."""
        other = copy(self)
        other.roles = roles
        return other

    def column(self, name: str) -> Floats:
        """A column's numbers, with 0 for any that is not finite."""
        cells = self._read(name)
        if name not in self._finite:
            is_finite = np.isfinite(cells)
            self._finite[name] = cells if is_finite.all() else np.where(is_finite, cells, 0.0)
        return self._finite[name]

    def looked_up(self, column: Column, table: NDArray[Any]) -> NDArray[Any]:
        """The entries of `table` for a column's codes, or for its numbers."""
        cells = self._coded(column.name) if column.is_coded else self.column(column.name)
        entries: NDArray[Any] = table.take(cells.astype(np.intp, copy=False), mode="wrap")
        return entries

    def raw(self, role: Role) -> Floats:
        """A role's numbers, with NaN where they are missing."""
        return self._read(self.roles[role].name)

    def cells(self, role: Role) -> NDArray[Any]:
        """A role's codes if it is text, and else its `number`."""
        column = self.roles.get(role)
        return self._coded(column.name) if column and column.is_coded else self.number(role)

    def number(self, role: Role) -> Floats:
        """A role's numbers, with 0 where they are missing or text."""
        column = self.roles.get(role)
        return self.column(column.name) if column and not column.is_coded else np.zeros(self.count)

    def sizes(self, sizes: Sizes) -> tuple[Floats, Floats]:
        """What each row's source sent, and what came back. A bare total counts as sent."""
        total, sent, received = sizes
        if self.roles.has(total) and not self.roles.has(sent):
            return self.number(total) - self.number(received), self.number(received)
        if self.roles.has(total) and not self.roles.has(received):
            return self.number(sent), self.number(total) - self.number(sent)
        return self.number(sent), self.number(received)

    def total(self, sizes: Sizes) -> Floats:
        """What went in both directions."""
        total, sent, received = sizes
        if self.roles.has(total):
            return self.number(total)
        return self.number(sent) + self.number(received)

    def replies(self, sizes: Sizes) -> Floats:
        """What came back, or NaN where the row does not say."""
        total, sent, received = sizes
        if not self.roles.counts_replies(sizes):
            return np.full(self.count, np.nan)
        return self.raw(received) if self.roles.has(received) else self.raw(total) - self.raw(sent)

    def duration(self) -> Floats:
        """In seconds, with 0 where the row does not say. Some sensors write negative ones."""
        if duration := self.roles.get(Role.DURATION):
            return self.number(Role.DURATION) * duration.seconds
        if not self.roles.has(Role.TIME, Role.END_TIME):
            return np.zeros(self.count)
        start = self.raw(Role.TIME)
        end = self.raw(Role.END_TIME)
        is_known = np.isfinite(start) & np.isfinite(end)
        return np.subtract(end, start, out=np.zeros(self.count), where=is_known)

    def _read(self, name: str) -> Floats:
        if name not in self._raw:
            cells = self._raw[name] = np.empty(self.count)
            if not self.store.fill(cells, self.location, name):  # integers are all finite
                self._finite[name] = cells
        return self._raw[name]

    def _coded(self, name: str) -> Ints:
        if name not in self._codes:
            self._codes[name] = np.empty(self.count, np.intp)
            self.store.fill(self._codes[name], self.location, name)
        return self._codes[name]
