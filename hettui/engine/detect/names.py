"""`Names`: from hashes back to the hosts, services and domains that they stand for."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.engine.detect.hashing import Hashes, of_texts

_MOST_ADDED = 500_000
_MOST_PARTS = 500


class Names:
    """The texts behind some hashes. Any other hash is the bits of a number."""

    def __init__(self) -> None:
        self._parts: list[tuple[Hashes, pa.Array]] = []
        self._found: dict[int, str] = {0: ""}
        self._added = 0

    @property
    def is_untidy(self) -> bool:
        """Whether so much has been added since `keep` that it is time to call that again."""
        return self._added > _MOST_ADDED or len(self._parts) > _MOST_PARTS

    def add(self, texts: pa.Array) -> Hashes:
        """Remember these texts, and give their hashes."""
        hashes = of_texts(texts)
        self._parts.append((hashes, texts))
        self._added += len(hashes)
        return hashes

    def look_up(self, hashes: Iterable[int]) -> None:
        """Find many at once, which is much quicker than asking `of` for each."""
        wanted = np.array([one for one in hashes if one not in self._found], np.int64)
        if not len(wanted):
            return
        numbers = (f"{number:.15g}" for number in wanted.view(float).tolist())
        self._found.update(zip(wanted.tolist(), numbers, strict=True))
        for known, texts in self._parts:
            places = np.flatnonzero(np.isin(known, wanted))
            found = texts.take(places).to_pylist()
            self._found.update(zip(known[places].tolist(), found, strict=True))

    def of(self, key: int) -> str:
        """The text that has this hash."""
        self.look_up([int(key)])
        return self._found[int(key)]

    def starting_with(self, prefix: str) -> Hashes:
        """The hashes of the texts that begin so."""
        each = [known[np.asarray(pc.starts_with(texts, prefix))] for known, texts in self._parts]
        return np.concatenate([np.empty(0, np.int64), *each])

    def keep(self, wanted: Hashes) -> pa.Array:
        """Forget all but these, and give the texts that are left."""
        hashes = np.concatenate([np.empty(0, np.int64), *(known for known, _ in self._parts)])
        each = [texts.cast(pa.large_string()) for _, texts in self._parts]
        texts = pa.chunked_array(each, pa.large_string())
        distinct, places = np.unique(hashes, return_index=True)
        is_kept = np.isin(distinct, wanted)
        kept = texts.take(places[is_kept]).combine_chunks()
        self._parts = [(distinct[is_kept], kept)]
        self._found = {0: ""}
        self._added = 0
        return kept
