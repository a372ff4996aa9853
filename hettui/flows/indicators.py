"""A list of addresses, networks and domains, from a file as people and feeds save it."""

import codecs
import csv
import ipaddress
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Ints
from hettui.core.errors import InputError
from hettui.core.saving import protect
from hettui.flows.addresses import Ranges, Span

_KEPT_LISTS = 8
_COMMENT = re.compile(r"^\s*(?:[#;!]|//).*|\s(?:#|//).*")
_OWN_HOST = re.compile(r"\S+\s+(localhost|broadcasthost|ip6-\w+)(\.localdomain)?(\s.*)?")
_ARRAY_ENDS = re.compile(r"^\[\s*(?=[\"']|$)|(?:^|(?<=[\"']))\s*\]$")
_DELIMITER = re.compile(r"[\t,;]|(?<!\|)\|(?!\|)")
_DEFANGED = re.compile(r" ?[\[({](\.|dot|:|://|/)[\])}] ?|\\(\.)")
_IPV4 = re.compile(r"(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})(?:/(\d\d?)|:\d+)?", re.ASCII)
_DOTTED = re.compile(r"(\d+\.){3}[\d./]*\d")
_MASK = re.compile(r"255(\.\d+){3}|0(\.\d+){2}\.[1-9]\d*")
_SPACED_RANGE = re.compile(r"(?<=\d)(?: +(?:-|to) +| *[\u2013\u2014] *)(?=\d+\.\d+\.\d+\.)")
_SPACED_PREFIX = re.compile(  # after a host, "/ 3 hits" is a remark
    r"(?<=\d)(?:(?<=\.0)|(?![ /]+\d\d? ))(?: +/ *|/ +| (?:net)?mask )(?=\d\d?(?![\d.])|255\.)"
)
_WILDCARD = re.compile(r"((?:\d+\.){1,3})\*(?:\.\*)*")
_RANGE = re.compile(r"([\d.]+\d|[\da-f:]+) ?(?:-|\.\.) ?([\d.]+|[\da-f:]+)")
_URL = re.compile(r"(?:[a-z]+://(?:[^/@]*@)?|\|\|)?(\[[\da-f:.]+\]|[^/:?^]+)(?::\d+)?([/?^].*)?")
_DOMAIN = re.compile(r"(?:\*?\.)?((?:[a-z0-9_-]+\.)+[a-z][a-z0-9-]*[a-z0-9])\.?")
_FILE_HASH = re.compile(r"[0-9a-fA-F]{32}|[0-9a-fA-F]{40}|[0-9a-fA-F]{64}")
_SINKHOLES = ("0.0.0.0", "127.0.0.1", "::", "::1")  # what a hosts file sends a name to
_HEADING = re.compile(
    r"(?<![a-z])(ip(v[46]|addr|address)?|addr|address|cidr|network|subnet|prefix|range|host|hostname"
    r"|domain|fqdn|url|indicator|ioc|value|observable|src|dst|resp_h|orig_h)(e?s)?(?![a-z])"
)
_END_HEADING = re.compile(r"(ip|addr|address|range)?[ _]?(end|last|to)[ _]?(ip|addr|address)?")
_MASK_HEADING = re.compile(r"(net|subnet)?[ _]?(mask|prefix|cidr|bits)[ _]?(len|length)?")
_DOTTED_HEADING = re.compile(r"meta\.\w+|ip\.(src|dst|addr)|\w+\.(ip|port|domain|type)")
_ABOUT = re.compile(r"type|status|ref|link|port|count|date|seen|feed|meta|(?<![a-z])id$")


class Indicator(NamedTuple):
    """One entry of a list: a span of addresses, or else a domain with all its subdomains."""

    text: str
    """Without defanging, and without a URL's scheme, port and path."""
    span: Span | None


@dataclass(frozen=True, eq=False)
class Indicators:
    """Some entries, ready to be looked for."""

    entries: Sequence[Indicator]

    @cached_property
    def has_addresses(self) -> bool:
        """Whether any entry is an address, a network or a range."""
        return any(entry.span for entry in self.entries)

    @cached_property
    def has_domains(self) -> bool:
        """Whether any entry is a domain."""
        return not all(entry.span for entry in self.entries)

    def find(self, texts: pa.Array) -> Ints:
        """For each address or name, the place in `entries` of one that covers it, or else -1."""
        ranges, of_ranges, domains, of_domains = self._tables
        return np.maximum(of_ranges[ranges.find(texts)], of_domains[find_domains(texts, domains)])

    @cached_property
    def _tables(self) -> tuple[Ranges, Ints, pa.Array, Ints]:
        spans = {place: one.span for place, one in enumerate(self.entries) if one.span}
        names = {place: one.text for place, one in enumerate(self.entries) if not one.span}
        domains = pa.array(names.values(), pa.string())
        return Ranges(list(spans.values())), np.array([*spans, -1]), domains, np.array([*names, -1])


def read_indicators(path: Path) -> Indicators:
    """The list in a file, which no output may replace from now on. A bad line is an error."""
    try:
        path = path.expanduser()
        status = path.stat()
        protect(path)
        version = (status.st_mtime_ns, status.st_size) if path.is_file() else None
        return _read(path, status.st_ino, version)
    except (OSError, ValueError, RuntimeError) as error:
        cause = f"cannot be read as a list ({getattr(error, 'strerror', None) or error})"
        raise InputError(cause, "Name a text file with one entry a line", str(path)) from error


def find_domains(texts: pa.Array, domains: pa.Array) -> Ints:
    """For each name, the place in `domains` of itself or its nearest parent, or else -1."""
    found = np.full(len(texts), -1)
    if not len(domains):
        return found
    places = np.arange(len(texts))
    names = pc.replace_substring_regex(pc.utf8_lower(texts), r"\.?(:\d+)?$", "", max_replacements=1)
    while len(names):
        listed = pc.index_in(names, domains).fill_null(-1).to_numpy()
        found[places] = listed
        has_parent = (listed < 0) & np.asarray(pc.match_substring(names, "."))
        places = places[has_parent]
        names = pc.list_element(pc.split_pattern(names.filter(has_parent), ".", max_splits=1), 1)
    return found


def domain_of(text: str) -> str | None:
    """The domain that a text spells, in lower case and as DNS carries it."""
    if not text.isascii():
        with suppress(UnicodeError):
            text = text.encode("idna").decode()
    found = _DOMAIN.fullmatch(text.lower())
    return found[1] if found else None


def refanged(text: str) -> str:
    """`evil[.]example` as `evil.example`."""
    return _DEFANGED.sub(lambda found: (found[1] or found[2]).replace("dot", "."), text)


@lru_cache(_KEPT_LISTS)
def _read(path: Path, *version: object) -> Indicators:
    """Cached, as `watch` filters every batch, and a pipe can be read only once."""
    content = path.read_bytes()
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf_16" if is_utf16 else "utf_8", "replace")
    text = re.sub("[\ufeff\u200b]", "", text)  # files that were joined have several marks
    return Indicators(list(_entries(re.split(r"\r\n|\r|\n", text), str(path))))


def _entries(lines: list[str], file: str) -> Iterator[Indicator]:
    columns: list[int] = []
    headings: list[str] = []
    comment = ""
    is_first = True
    for number, whole in enumerate(lines, 1):
        may_start_blank = bool(columns) and whole.count(";") >= max(columns) > 0
        text = f'""{whole}' if may_start_blank and re.match(r";\S", whole) else whole
        line = _plain(text)
        try:
            cells = _cells(line)
            if not any(cells) or line.startswith("sep="):  # Excel's hint
                comment = whole.lower().removeprefix("#fields\t") if whole.strip() else comment
                continue
            if is_first:
                is_first = False
                if columns := _listing_columns(cells):
                    headings = cells
                    continue
                above = _cells(comment.lstrip("# "))
                if len(above) == len(cells) > 1 and " " not in "".join(above):
                    columns, headings = _listing_columns(above), above
            cells = _joined(cells, headings)
            chosen = [cells[place] for place in columns if place < len(cells)]
            yield from _on_line(chosen, is_headed=True) if any(chosen) else _on_line(cells)
        except (ValueError, csv.Error) as error:
            fix = "Correct it, or start the line with #"
            raise InputError(f"{whole.strip()[:60]!r} {error}", fix, file, number) from None


def _plain(line: str) -> str:
    """Without its comment, its defanging, a JSON array's brackets and a hosts file's habits."""
    line = _ARRAY_ENDS.sub("", refanged(_COMMENT.sub("", line.strip(" ")).lower()))
    if _OWN_HOST.fullmatch(line):
        return ""
    first, _, rest = line.partition("\t")
    return f"{first} {rest.strip()}" if first in _SINKHOLES else line


def _joined(parts: list[str], headings: Sequence[str] = ()) -> list[str]:
    """An address and its mask, or a range's two ends, as one entry in the first one's place."""
    parts = list(parts)
    for at in range(1, len(parts)):
        first, second = parts[at - 1 : at + 1]
        heading = headings[at] if at < len(headings) else ""
        if _MASK.fullmatch(second) or _MASK_HEADING.fullmatch(heading):
            whole = f"{first}/{second.lstrip('/')}"
        elif _END_HEADING.fullmatch(heading) or (
            not heading and first.endswith((".0", ".000")) and second.endswith(".255")
        ):
            whole = f"{first}-{second}"
        else:
            continue
        if _span(whole):
            parts[at - 1 : at + 1] = whole, ""
    return parts


def _cells(line: str) -> list[str]:
    if not (delimiter := _DELIMITER.search(line)):
        return [line.strip().strip("\"' ")]
    cells = next(csv.reader([line], delimiter=delimiter[0], skipinitialspace=True))
    return [cell.strip("\"' ") for cell in cells]


def _listing_columns(cells: list[str]) -> list[int]:
    """If these are a table's headings, the columns that hold its entries."""
    plain = [cell for cell in cells if not _DOTTED_HEADING.fullmatch(cell)]
    if any(re.search(r"\d[.:]|[.:]\d", cell) or _indicator(cell) for cell in plain):
        return []
    starts = {at for at, cell in enumerate(cells[1:]) if _END_HEADING.fullmatch(cell)}
    named = [
        at for at, cell in enumerate(cells) if _HEADING.search(cell) and not _ABOUT.search(cell)
    ]
    return named or sorted(starts)


def _on_line(cells: list[str], *, is_headed: bool = False) -> list[Indicator]:
    """A line's entries. Whatever else stands beside them is taken for a remark."""
    if len(cells) == 1 and (alone := _indicator(cells[0])):
        return [alone]
    each = [_in_cell(cell) for cell in cells if cell]
    found = [entry for entries in each for entry in entries]
    has_name = not all(entry.span for entry in found)
    is_plain = all(each) and not any(entry.span for entry in found)
    if has_name and sum(map(bool, each)) > 1 and not (is_headed or is_plain):
        raise ValueError("has a name that may be a remark, and no heading such as ip or domain")
    words = " ".join(cells).split()
    if words[0] in _SINKHOLES and len(cells) == 1:
        return [entry for entry in found if not entry.span]
    is_broken = any(_DOTTED.fullmatch(word) and not _indicator(word) for word in words)
    if found and not (is_headed or each[0]) and _IPV4.search(cells[0]):
        raise ValueError("has other text before an address")
    if is_broken or not (found or any(map(_FILE_HASH.fullmatch, cells))):
        raise ValueError("is no address, network or domain")
    return found


def _in_cell(cell: str) -> list[Indicator]:
    """The entries with which a cell begins."""
    if whole := _indicator(cell):
        return [whole]
    found = []
    words = _SPACED_PREFIX.sub("/", _SPACED_RANGE.sub("-", cell)).split()
    for word in filter(None, _joined(words)):
        if entry := _indicator(word):
            found.append(entry)
        elif word not in (("and", "or", "&") if found else ("-", "*")):  # a link, or a bullet
            break
    return found


def _indicator(text: str) -> Indicator | None:
    if span := _span(text):
        return Indicator(text, span)
    if not (url := _URL.fullmatch(text)) or " " in text:
        return None
    host = url[1].strip("[]")
    if domain := domain_of(host):
        return Indicator(domain, None)
    is_bad_network = "://" not in text and re.fullmatch(r"/[\d.]*", url[2] or "")
    span = None if is_bad_network else _span(host)
    return Indicator(host, span) if span else None


def _span(text: str) -> Span | None:
    if found := _IPV4.fullmatch(text):  # most lines, for which `ipaddress` is slow
        octets = [int(octet) for octet in found.groups()[:4]]
        if max(octets) > 255 or (bits := int(found[5] or 32)) > 32:
            return None
        number = int.from_bytes(octets)
        hosts = (1 << 32 - bits) - 1
        return Span(4, number & ~hosts, number | hosts)
    if found := _WILDCARD.fullmatch(text):
        given = found[1].count(".")
        return _span(f"{found[1]}{'.'.join('0' * (4 - given))}/{8 * given}")
    if found := _RANGE.fullmatch(text):
        first, last = map(_span, found.groups())
        if first and last and first.version == last.version and first.first <= last.last:
            return first._replace(last=last.last)
    if ":" in text or "/" in text:
        with suppress(ValueError):
            network = ipaddress.ip_network(text, strict=False)
            return Span.between(network[0], network[-1])
    return None
