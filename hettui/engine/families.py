"""The four families of the KDD Cup 99 attacks, with those that only its test sets hold."""

from collections.abc import Sequence

from hettui.core.errors import InputError

_MEMBERS = {
    "DoS": "back land neptune pod smurf teardrop apache2 mailbomb processtable udpstorm",
    "Probe": "ipsweep nmap portsweep satan mscan saint",
    "R2L": "ftp_write guess_passwd imap multihop phf spy warezclient warezmaster"
    " named sendmail snmpgetattack snmpguess worm xlock xsnoop",
    "U2R": "buffer_overflow loadmodule perl rootkit httptunnel ps sqlattack xterm",
}
_FAMILY_OF = {
    name: family for family, names in _MEMBERS.items() for name in [family.lower(), *names.split()]
}


def family_of(name: str) -> str:
    """A KDD attack's family. Any other class stands for itself."""
    return _FAMILY_OF.get(name.casefold(), name)


def require_kdd_attacks(names: Sequence[str]) -> None:
    """Raise `InputError` if no class has a family."""
    if not any(name.casefold() in _FAMILY_OF for name in names):
        raise InputError("none of the classes is a KDD attack", "Leave out --families")
