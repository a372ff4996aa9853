import pytest

from hettui.engine.features.connections.outcomes import (
    ACKNOWLEDGED,
    HALF_OPEN,
    REJECTED,
    SYN_ERROR,
    UNUSUAL,
    of_header,
    of_letters,
)


@pytest.mark.parametrize(
    ("flags", "bits"),
    [
        ("S_", SYN_ERROR | HALF_OPEN),
        ("S_RA", REJECTED | ACKNOWLEDGED),
        ("SR_SA", ACKNOWLEDGED),
        ("SPA_SPA", HALF_OPEN | ACKNOWLEDGED),
        ("FSPA_FSPA", ACKNOWLEDGED),
        ("FPU_RA", UNUSUAL | ACKNOWLEDGED),
        ("......S.", SYN_ERROR | HALF_OPEN),
        ("...A.R..", REJECTED | ACKNOWLEDGED),
        ("...AP.SF", ACKNOWLEDGED),
        ("........", UNUSUAL),
    ],
)
def test_flags_as_letters(flags, bits):
    assert of_letters(flags) == bits


@pytest.mark.parametrize(
    ("byte", "letters"), [(0x02, "S"), (0x16, "SRA"), (0x1B, "FSPA"), (0x29, "FPU"), (0xC2, "S")]
)
def test_the_header_byte_means_what_its_letters_do(byte, letters):
    assert of_header(byte) == of_letters(letters)
