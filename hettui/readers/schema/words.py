"""The words of a column's name: `srcIP`, `source.address` and `saddr` are all "source address"."""

import re
from functools import lru_cache

Words = tuple[str, ...]

_SPELLINGS = {
    "source": "source src scr orig origin originator client cli initiator fwd forward sender",
    "destination": (
        "destination dst dest des resp respon responder server srv bwd backward target receiver"
    ),
    "reverse": "reverse rev reply",
    "sent": "sent snt send transmitted tx up upload uploaded uplink",
    "received": "received receive rcvd recv rcv rx down download downloaded downlink",
    "in": "in input inbound incoming",
    "out": "out output outbound outgoing",
    "address": "address addr ip host device",
    "port": "port prt pt",
    "mac": "mac eth ether",
    "protocol": "protocol proto prot pro",
    "transport": "transport l4",
    "application": "application app l7",
    "service": "service",
    "state": "state",
    "flags": "flags flag flgs flg",
    "bytes": "bytes byte byts byt octets octet",
    "packets": "packets packet pkts pkt",
    "length": "length len size",
    "total": "total tot sum all bidirectional",
    "count": "count cnt num number no nr delta",
    "time": "time timestamp datetime stamp ts epoch unix utc relative rel",
    "date": "date day",
    "start": "start started first begin earliest",
    "end": "end ended last stop finish latest",
    "duration": "duration durat dur elapsed age",
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs milli millis millisec millisecond milliseconds",
    "us": "us usec usecs micro micros microsec microsecond microseconds",
    "ns": "ns nsec nsecs nano nanos nanosec nanosecond nanoseconds",
    "minutes": "minutes mins",
    "per": "per rate",
    "flow": "flow netflow conn connection session",
    "network": "network l3 frame event traffic",
    "id": "id identifier idx ind index",
    "uid": "uid uuid guid",
    "row": "row record",
    "label": "label labels labelled labeled lbl truth gt annotation",
    "class": "class classes classification multiclass",
    "attack": (
        "attack attacks malicious anomaly anomalous intrusion tactic tactics technique "
        "techniques evil"
    ),
    "threat": "threat malware botnet mitre cve scenario verdict outcome bad outlier y",
    "category": "category categories cat family",
    "type": "type kind stage phase activity tag",
    "sub": "sub",
    "detailed": "detailed detail det fine",
    "binary": "binary bin multi ground true is encoded enc",
    "name": "name",
    "description": "description desc",
    "statistic": "min max mean avg average std stddev var variance median ratio iat",
    "translated": "nat xlate xlated post translated tran trans outer tunnel",
    "relay": "exporter sampler router hop nexthop gateway agent observer sensor",
    "header": (
        "icmp dns http ssl tls url mpls vlan tos dscp qos ttl win mask prefix net "
        "asn as geo country interface header seq ack syn uri query history"
    ),
    "of": "of by",
    **{word: word for word in ("to", "from", "at", "seen", "local", "tcp", "udp")},
    **{word: word for word in ("v4", "v6", "peer")},
}
_MEANING = {one: word for word, spellings in _SPELLINGS.items() for one in spellings.split()}
_SHORT = {
    "sa": "source address",
    "da": "destination address",
    "sp": "source port",
    "dp": "destination port",
    "dsport": "destination port",
    "pr": "protocol",
    "td": "duration",
    "te": "end time",
    "stime": "start time",
    "etime": "end time",
    "ltime": "end time",
    "ibyt": "in bytes",
    "obyt": "out bytes",
    "ipkt": "in packets",
    "opkt": "out packets",
    "bps": "bytes per s",
    "pps": "packets per s",
}
_BY_INITIAL = ("address", "port", "mac", "bytes", "packets")
_RESPELLINGS = [
    (re.compile(pattern), usual)
    for pattern, usual in {
        r"^_source\.": "",  # Elasticsearch's envelope
        r"(?i)(orig(?:in)?|resp(?:on)?)[_.]?h$": r"\1 address",
        r"(?i)(orig(?:in)?|resp(?:on)?)[_.]?p$": r"\1 port",
        r"(?i)ipv?([46])(?!\d)": r" ip v\1 ",
        r"(?i)(src|dst)([46])": r"\1 v\2 ",
        r"(?i)(?<![a-z])(c2s|s2d|(cs|req(uest)?)(?=.?(byte|p\w*ts)))(?![a-z])": " source ",
        r"(?i)(?<![a-z])(s2c|d2s|(sc|response)(?=.?(byte|p\w*ts)))(?![a-z])": " destination ",
        r"(?i)(?<=src|dst|cli|srv)2|(?<=[ab])2(?=[ab])|→|->": " to ",
        r"^tp_(?=src|dst)": "port ",  # OpenFlow
        r"(?i)\(min\)": " minutes",
        r"(?i)^min(?=\(\w*time)": "start",  # as a query names its aggregates
        r"(?i)^max(?=\(\w*time)": "end",
        r"(?i)^([sdel])[-_ ](?=time)|^([sd])[-_ ]": lambda found: found[0].lower(),
        r"^([sdel])[-_ ]?(?=[A-Z])|^([sd])[-_ ]": lambda found: found[1] or found[2],
        "D?DoS": " dos ",
        "/": " per ",
        "[µμ]": "u",
    }.items()
]
_TOKEN = re.compile(r"[vlL][3467](?!\d)|^[sdel][A-Z]+[a-z]*|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_LONGEST_RUN = 40
VOCABULARY = frozenset(_SPELLINGS)
"""The words that `words` gives for the spellings that it knows."""


@lru_cache(maxsize=1 << 16)
def words(name: str) -> Words:
    """The words of a name in order, each in its one spelling. Numbers are left out."""
    for pattern, usual in _RESPELLINGS:
        name = pattern.sub(usual, name)  # type: ignore[call-overload]
    tokens = [token.lower() for token in _TOKEN.findall(name) if token != "uint"]
    return tuple(word for token in tokens for word in _token_words(token))


@lru_cache(maxsize=1 << 16)
def _token_words(token: str) -> Words:
    if token in _SHORT:
        return tuple(_SHORT[token].split())
    if token[0] in "sd" and _MEANING.get(token[1:]) in _BY_INITIAL:
        return ("source" if token[0] == "s" else "destination", _MEANING[token[1:]])
    return _run_together(token) or (token,)


@lru_cache(maxsize=1 << 12)
def _run_together(letters: str) -> Words:
    """The known words that spell all of these letters, as in `sentbyte`, or none."""
    if letters in _MEANING:
        return (_MEANING[letters],)
    if len(letters) <= _LONGEST_RUN:
        for cut in range(len(letters) - 2, 1, -1):
            if letters[:cut] in _MEANING and (rest := _run_together(letters[cut:])):
                return (_MEANING[letters[:cut]], *rest)
    return ()
