"""Which column holds the class, and which others would give it away."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools, Ints
from hettui.flows.columns import Role
from hettui.flows.table import find_column
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.profile import Profile, common, key, keys
from hettui.readers.schema.appearance import Appearance
from hettui.readers.schema.one_hot import (
    are_exclusive,
    marks_normal,
    one_hot_labels,
    prefixed_classes,
)
from hettui.readers.schema.roles import Roles
from hettui.readers.schema.words import VOCABULARY, words
from hettui.readers.values.cells import among, encode, holds_numbers
from hettui.readers.values.numbers import MISSING, matches

NO_LABEL = ("", "-", "--", "---", "?", "(empty)")
_PLACEHOLDER = re.compile(
    r"needs?(manual)?label\w*|no(t)?label\w*|unlabell?ed|unassigned|unclassified|tbd|todo"
)
_UNSAID = (*NO_LABEL, *MISSING, "<none>")
_YES = ("1", "1.0", "true", "yes", "t")
_NO = ("0", "0.0", "false", "no", "f")
_ATTACK = (
    r"(?i)attack|malicious|anomal|intrusion|suspicious|victim|dos\b|ddos|^dos|scan|brute|flood|"
    r"bot(net)?\b|exploit|inject|xss|backdoor|worm|trojan|ransom|[a-z]ware\b|recon|probe|probing|"
    r"fuzz|shellcode|spoof|mitm|c&c|\bc2\b|exfil|infiltr|theft|mirai|r2l|u2r|spam|blacklist|"
    r"phish|lateral|credential|miner|keylog"
)
_DENIAL = r"(?i)^(no[nt]?[\W_]*(attack|malicious|anomal)|benign|normal)"
_ANY_ATTACK = ("attack", "malicious", "anomaly", "anomalous")
_ENOUGH_ROWS = 20
_RESULTS = r"succe\w+|fail\w*|allow\w*|den(y|ied)|accept\w*|reject\w*|drop\w*|block\w*"
_APPLICATIONS = (
    r"(unknown|https?|tls|ssl|quic|m?dns|ssh|ntp|smtp|imap|pop3|ftp|dhcp|snmp|ssdp|smb|rdp|stun|"
    r"netbios|icmp|bittorrent|google|youtube|network)(s|v\d)?([\W_].*)?"
)
_OBSERVED = re.compile(
    r"ftp|ssh|smtp|irc|telnet|dhcp|arp|fin|rst|psh|urg(ent)?|ece|cwr|land|log(in|ged)|checksum|"
    r"frag\w*|\w*crypt\w*|\w*error|shell|root|reset|reject\w*|established|vpn|tor|\w+cast"
)
"""What a sensor sees and writes as 0 or 1, besides the words of roles."""
_HARMLESS = ("good", "clean", "safe", "harmless")
_PREDICTION = {"pred", "predicted", "prediction"}
_VAGUE_FLAGS = ("verdict", "y")  # a firewall's answer, or any variable
_ROWS_OF_COPY = 4
_CLEAR_WORDS = {"label", "class", "attack"}
_LABEL_WORDS = {*_CLEAR_WORDS, "threat", "category", "type"}
_QUALIFIERS = {"sub", "detailed", "binary", "name", "description", "id", "count", "of"}
_FEATURE_WORDS = VOCABULARY - _LABEL_WORDS - _QUALIFIERS - {"flow", "network"}


@dataclass(frozen=True)
class Labelling:
    """The columns that hold a dataset's labels."""

    label: str | None
    verdict: str | None
    """A column that says whether a row is an attack, where the label names the attack."""
    reasons: Mapping[str, str]
    """Every column that tells the class, and so is no feature, with why."""
    is_sure: bool = field(default=False, compare=False)
    """Whether it was judged on both normal rows and attacks, and has no `copies`."""
    copies: frozenset[str] = field(default=frozenset(), compare=False)
    """The flags that count as labels only for as long as no row disagrees."""
    one_hot: Mapping[str, str] = field(default_factory=dict)
    """Where columns of 0 and 1 hold the classes, the class that each marks. `label` is one."""

    def is_like(self, other: "Labelling") -> bool:
        """Whether the two read a dataset in the same way."""
        ours = (self.label, self.verdict, self.reasons.keys(), self.one_hot)
        return ours == (other.label, other.verdict, other.reasons.keys(), other.one_hot)

    def raw_labels(self, texts: Mapping[str, pa.Array], profile: Profile) -> pa.DictionaryArray:
        """Each row's label as it is spelled, or its verdict where the label has nothing to add."""
        if self.one_hot:
            marked = {name: among(texts[name], _YES) for name in self.one_hot}
            is_blank = np.all([among(texts[name], _UNSAID) for name in self.one_hot], axis=0)
            return encode(pc.if_else(is_blank, "", one_hot_labels(self.one_hot, marked)))
        labels = texts[self.label or ""]
        if not self.verdict:
            return labels
        verdicts = texts[self.verdict]
        width = len(verdicts.dictionary)
        pairs = labels.indices.to_numpy().astype(np.int64) * width + verdicts.indices.to_numpy()
        coded = pa.array(pairs).dictionary_encode()
        of_label, of_verdict = np.divmod(coded.dictionary.to_numpy(), width)
        label = labels.dictionary.take(of_label)
        verdict = verdicts.dictionary.take(of_verdict)
        is_normal = _means_normal(label, profile)
        cleared = _means_normal(verdict, profile) & ~is_normal
        if not profile.verdict:  # then only a category such as "Other" gives way
            said = set(words(self.label or ""))
            is_vague = "attack" not in said and not said <= {"label", "class"}
            cleared &= (is_vague & ~matches(label, _ATTACK)) | matches(label, _DENIAL)
        accused = is_normal & (among(verdict, _YES) | matches(verdict, _ATTACK))
        unsaid = among(label, _UNSAID) | _are_placeholders(label)
        unsaid &= among(label, NO_LABEL) | ~among(verdict, NO_LABEL)
        spoken = pc.if_else(among(verdict, _YES), "attack", verdict)
        spoken = pc.if_else(among(verdict, _NO), "normal", spoken)
        names = pc.if_else(unsaid | cleared | accused, spoken, label)
        return encode(names.take(coded.indices))


def is_placeholder(label: str) -> bool:
    """Whether a label says that nobody has labelled the row."""
    return bool(_PLACEHOLDER.fullmatch(key(label))) or label.casefold() == "<none>"


def says_nothing(labels: Sequence[str]) -> bool:
    """Whether these labels are all blanks or placeholders."""
    return all(is_placeholder(one) or one.casefold() in (*_UNSAID, "unknown") for one in labels)


def find_labelling(
    roles: Roles, sample: Mapping[str, pa.Array], profile: Profile, options: ReadOptions
) -> Labelling:
    """The label columns, by the user's choice, the profile, or their names and values.

    `roles` are those that the profile states.
    """
    names = list(roles.of)
    named = {key(name): name for name in reversed(names)}
    judge = _Judge(sample, profile)

    def present(*candidates: str) -> list[str]:
        return list(dict.fromkeys(named[key(one)] for one in candidates if key(one) in named))

    free = [name for name in names if name not in roles.reasons or roles.of[name] is Role.LABEL]
    stated = present(*profile.label, *profile.verdict)
    usual = [name for name in present(*common().label) if name in free]
    clear = dict.fromkeys([*usual, *filter(_is_clear_name, free)])
    found = [name for name in clear if not judge.belies(name)]
    reasons = dict.fromkeys(found, "its name") | dict.fromkeys(stated, "the profile")
    found.sort(key=lambda name: (judge.is_flag(name), judge.is_code(name), _is_aside(name)))
    found = sorted(found, key=lambda name: any(judge.cuts_across(name, one) for one in found))
    if not stated and not found:
        found = [name for name in free if judge.speaks(name)]
        found.sort(key=lambda name: (judge.is_flag(name), "sub" in words(name)))
        reasons |= dict.fromkeys(found, "it names normal traffic or attacks")
    copies: frozenset[str] = frozenset()
    if first := next(iter([*stated, *found]), None):
        flags = [name for name in [*present(*profile.verdict), *found] if judge.is_flag(name)]
        flags = [name for name in flags if judge.can_judge(name, first)]
        features = keys(profile.columns)
        unknown = [name for name in free if name not in reasons and key(name) not in features]
        others = judge.restating(unknown, first, [*flags, first][0])
        unknown = [name for name in unknown if name not in others]
        copies = judge.copying(unknown, first, [*flags, first][0])
        reasons |= dict.fromkeys([*others, *sorted(copies)], f"it restates {first}")
        if not stated and judge.is_verdict(first):
            finer = [name for name in others if judge.is_wordy(name) and not _is_aside(name)]
            found = [*sorted(finer, key=lambda name: "sub" in words(name)), *found]
        elif not stated and judge.is_code(first):
            found = [*(name for name in others if judge.renumbers(first, name)), *found]
    telling = list(dict.fromkeys([*stated, *found]))
    label = next(iter(telling), None)
    verdicts = present(*profile.verdict) or [
        name for name in telling if label and name != label and judge.can_judge(name, label)
    ]
    verdict = next((name for name in verdicts if name != label), None)
    one_hot = judge.one_hot([name for name in names if name in free or name == label], label)
    reasons |= {name: f"it marks the class {marks}" for name, marks in one_hot.items()}
    is_sure = label is not None and judge.has_both(verdict or label) and not copies
    if options.label:
        chosen = find_column(options.label, names)
        if chosen != label or not marks_normal(one_hot.get(chosen, "normal")):
            return Labelling(chosen, None, reasons | {chosen: "--label"}, is_sure, copies)
    if one_hot and label in (None, *one_hot) and not (options.normal or profile.normal):
        first = next(iter(one_hot))
        if not stated or label == first:  # a saved profile names the first for them all
            return Labelling(first, None, reasons, one_hot=one_hot)
    return Labelling(label, verdict, reasons, is_sure, copies)


class _Judge:
    """Judges the columns of a sample by their values."""

    def __init__(self, sample: Mapping[str, pa.Array], profile: Profile) -> None:
        self.sample = sample
        self.normal = {word.lower() for word in (*common().normal, *profile.normal)}
        self.coded = cache(self._coded)

    def is_flag(self, name: str) -> bool:
        values = set(self.coded(name)[0]) - set(NO_LABEL)
        return bool(values) and values <= {*_YES, *_NO}

    def one_hot(self, names: Sequence[str], label: str | None) -> dict[str, str]:
        """Those of `names` that each mark a class, with that class."""

        def marked(name: str) -> Bools:
            return self._rows(name, set(_YES))

        named = [name for name in names if _LABEL_WORDS & set(words(name))]
        named = [name for name in named if words(name)[-1] not in ("binary", "flags")]
        family = prefixed_classes(filter(self.is_flag, named), _is_clear_name, marked)
        normal = [name for name in names if marks_normal(name) and self.is_flag(name)]
        if family or label not in (None, *normal[:1]):
            return family
        attacks = [name for name in names if re.search(_ATTACK, name) and self.is_flag(name)]
        if not normal:  # then a name must be an attack's and no more, as `is_ddos` is
            plain = [key(n) for n in attacks if re.fullmatch(_ATTACK, key(n).removeprefix("is"))]
            if not plain or (len(attacks) == 1 and not plain[0].startswith("is")):
                return {}
            return {name: name for name in attacks} if are_exclusive(map(marked, attacks)) else {}
        attacks = [name for name in attacks if not (marked(name) & marked(normal[0])).any()]
        return {normal[0]: "normal"} | {name: name for name in attacks}

    def is_verdict(self, name: str) -> bool:
        """Whether a column says no more than normal or attack."""
        values = set(self.coded(name)[0]) - set(NO_LABEL)
        return bool(values) and values <= {*_YES, *_NO, *self.normal, *_ANY_ATTACK}

    def is_code(self, name: str) -> bool:
        return not self.is_wordy(name) and bool(set(self.coded(name)[0]) - set(NO_LABEL))

    def renumbers(self, code: str, label: str) -> bool:
        """Whether numbers give the label's normal class another than 0, as an encoder does."""
        normal = self._rows(label, self.normal)
        return bool(normal.any()) and not self._rows(code, {*_NO, *NO_LABEL})[normal].any()

    def cuts_across(self, name: str, flag: str) -> bool:
        """Whether a column names no attack, and each of its values lies on both sides of a flag."""
        values, codes = self.coded(name)
        if not (self.is_flag(flag) and self.is_wordy(name)) or self.normal & set(values):
            return False
        marked = self._rows(flag, set(_YES))
        is_mixed = np.array_equal(np.unique(codes[marked]), np.unique(codes[~marked]))
        return is_mixed and not any(re.search(_ATTACK, value) for value in values)

    def has_both(self, name: str) -> bool:
        normal = self._rows(name, {*self.normal, *_NO})
        return min(int(normal.sum()), int((~normal).sum())) >= _ENOUGH_ROWS

    def is_wordy(self, name: str) -> bool:
        return any(re.search(r"[^\W\d]{2}", value) for value in self.coded(name)[0])

    def belies(self, name: str) -> bool:
        """Whether a `target` is a host, an `anomaly` a score, or a `class` an application."""
        if name not in self.sample:
            return False
        look = Appearance(self.sample[name])
        if words(name) in (("class",), ("class", "name")) and look.mostly(_APPLICATIONS):
            values = set(self.coded(name)[0])
            has_attacks = matches(pa.array(values, pa.string()), _ATTACK).any()
            return not (has_attacks or values & self.normal or says_nothing(list(values)))
        if {"label", "class"} & set(words(name)):  # a scaler turns their numbers into fractions
            return False
        if look.is_score or "attack" in words(name):
            return look.is_score
        return look.is_address or look.mostly(_RESULTS)

    def speaks(self, name: str) -> bool:
        """Whether the values are classes, though the name leaves that open."""
        said = set(words(name))
        if said & _FEATURE_WORDS or not (said & _LABEL_WORDS or self._starts_with_word(name)):
            return False
        values = set(self.coded(name)[0]) - set(_UNSAID)
        attacks = int(matches(pa.array(values, pa.string()), _ATTACK).sum())
        if not said & _LABEL_WORDS:
            is_benign = "benign" in values or (bool(values) and all(map(is_placeholder, values)))
            return is_benign or bool(values & self.normal and attacks)
        if said & {"label", "attack"} and "flow" not in said and self.is_flag(name):
            return True
        if said <= {"threat", "binary"} and key(name) not in _VAGUE_FLAGS and self.is_flag(name):
            return len(values) > 1
        if "background" in values and len(values) > 1 and not attacks:  # beside video and chat
            values.remove("background")
        is_named_label = words(name)[-1] == "label" and "flow" not in said
        return bool(values & self.normal) or attacks > (0 if is_named_label else len(values) / 2)

    def can_judge(self, name: str, label: str) -> bool:
        """Whether a column tells normal rows from attacks, and has them the right way round."""
        normal = self._rows(label, self.normal)
        if (self._rows(name, set(_YES)) & normal).sum() > normal.sum() / 2:
            return False
        if self.is_code(name) and self.renumbers(name, label):
            return False
        has_normal = bool(set(self.coded(name)[0]) & self.normal)
        return has_normal or self.is_flag(name) or key(name) in ("label", "class")

    def restating(self, names: Sequence[str], label: str, verdict: str) -> list[str]:
        """Those of `names` that only refine or repeat the label."""
        classes = self.coded(label)[1]
        normal = self._normal_rows(label, verdict)
        firsts = np.unique(classes, return_index=True)[1]
        return [
            name
            for name in names
            if name in self.sample
            and _FEATURE_WORDS.isdisjoint(set(words(name)) - self._lenient(name))
            and self._restates(name, classes, normal, firsts)
        ]

    def copying(self, names: Sequence[str], label: str, verdict: str) -> frozenset[str]:
        """The flags that mark just the attacks, the normal rows, or the class in their name."""
        normal = self._normal_rows(label, verdict)
        if min(normal.sum(), (~normal).sum()) < _ROWS_OF_COPY:
            return frozenset()
        classes, class_codes = self.coded(label)
        by_key = {key(one): code for code, one in enumerate(classes)}

        def copies(name: str) -> bool:
            named = by_key.get(key(name).removeprefix("is"))
            marked = normal if named is None else class_codes == named
            firsts = [int(marked.argmax()), int(marked.argmin())]
            usual, other = (str(self.sample[name][row].as_py()).strip().lower() for row in firsts)
            is_flag = {usual, other} <= {*_YES, *_NO} or usual in _HARMLESS
            if usual == other or not is_flag or _is_observed(name):
                return False
            values, codes = self.coded(name)
            return len(values) == 2 and np.array_equal(codes == codes[firsts[0]], marked)

        return frozenset(name for name in names if name in self.sample and copies(name))

    def _normal_rows(self, label: str, verdict: str) -> Bools:
        normal = self._rows(verdict, {*self.normal, *_NO}) | self._rows(label, self.normal)
        return normal if normal.any() else self._rows(label, {*NO_LABEL, "none"})

    def _lenient(self, name: str) -> set[str]:
        """The words of features that a label's name may have too, as `attack_flag` does."""
        said = set(words(name))
        return {"flags", "source", "destination"} if said & {"label", "attack"} else set()

    def _restates(self, name: str, classes: Ints, normal: Bools, firsts: Ints) -> bool:
        said = set(words(name))
        if said & _PREDICTION and (said & _LABEL_WORDS or words(name)[-1] in _PREDICTION):
            return True
        if said != {"binary"}:
            is_loose = said & _LABEL_WORDS == {"threat"} and said - VOCABULARY  # bad_checksum
            said = set() if is_loose and not self.is_wordy(name) else said & _LABEL_WORDS
        if not said and not self._may_restate(name, firsts):
            return False
        if said and not self.is_flag(name) and self.speaks(name):
            return True
        values, codes = self.coded(name)
        of_normal = {values[code] for code in np.unique(codes[normal])}
        of_attacks = {values[code] for code in np.unique(codes[~normal])}
        if of_normal and of_normal <= self.normal:
            return bool(said) or of_normal != of_attacks
        quiet = bool(of_normal) and of_normal <= {*_UNSAID, *_NO, *self.normal, "-1"}
        attacks = matches(pa.array(of_attacks, pa.string()), _ATTACK)
        if attacks.sum() > len(attacks) / 2 and not of_normal & of_attacks and (quiet or said):
            return True
        pairs = len(np.unique(codes.astype(np.int64) * len(firsts) + classes))
        repeats = 2 * len(values) <= len(codes) and len(values) > 1
        if said <= {"type"}:  # a feature may well take one value for each of two classes
            is_blank = bool(of_normal) and of_normal <= set(_UNSAID)
            is_finer = len(firsts) > 2 or (bool(said) and len(of_attacks) > 1)
            is_telling = is_blank or (is_finer and len(of_normal) <= 1)
            is_fitting = self.is_wordy(name) or len(values) == len(firsts)
            return repeats and pairs == len(values) and is_telling and is_fitting
        if quiet or ("label" in said and "flow" not in words(name)):
            return True
        if of_normal and of_attacks:
            return repeats and not of_normal & of_attacks
        return repeats and len(firsts) > 1 and pairs in (len(values), len(firsts))

    def _may_restate(self, name: str, firsts: Ints) -> bool:
        """A quick test of a column whose name says nothing: words, or the classes' numbers."""
        if self._starts_with_word(name):
            return True
        if len(firsts) < 3:
            return False
        cells = self.sample[name].take(firsts).to_pylist()
        numbers = {str(cell).removesuffix(".0") for cell in cells}
        return len(numbers) == len(firsts) and numbers <= set(map(str, range(len(firsts) + 1)))

    def _starts_with_word(self, name: str) -> bool:
        if name not in self.sample or holds_numbers(self.sample[name]):
            return False
        return bool(re.match(r"[^\W\d]|-+$|$", Appearance(self.sample[name]).first))

    def _rows(self, name: str, wanted: set[str]) -> Bools:
        values, codes = self.coded(name)
        return np.array([value in wanted for value in values], bool)[codes]

    def _coded(self, name: str) -> tuple[list[str], Ints]:
        """A column's values in lower case, and each row's place among them."""
        rows = len(next(iter(self.sample.values()), ()))
        coded = encode(self.sample.get(name, pa.nulls(rows, pa.string())))
        values = [text.lower().removesuffix(".") for text in coded.dictionary.to_pylist()]
        return values, coded.indices.to_numpy()


def _is_clear_name(name: str) -> bool:
    """Whether every word is one of a label, as in `label_tactic` or `attackType`."""
    said = set(words(name))
    is_counted = "count" in said and "label" not in said
    return bool(said & _CLEAR_WORDS) and said <= _LABEL_WORDS | _QUALIFIERS and not is_counted


def _is_observed(name: str) -> bool:
    """Whether a name says what a sensor saw, as `syn_flag` and `is_ftp_login` do."""
    said = set(words(name)) - {"flags"}
    return bool(said & _FEATURE_WORDS) or any(map(_OBSERVED.fullmatch, said))


def _is_aside(name: str) -> bool:
    return bool({"id", "description", "count", "sub", *_PREDICTION} & set(words(name)))


def _means_normal(texts: pa.Array, profile: Profile) -> Bools:
    return among(texts, tuple(word.lower() for word in (*common().normal, *profile.normal, *_NO)))


def _are_placeholders(texts: pa.Array) -> Bools:
    return np.array([is_placeholder(text) for text in texts.to_pylist()], bool)
