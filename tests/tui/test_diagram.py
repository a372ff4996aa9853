"""The Venn diagram, judged only by what it draws."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console
from scipy.spatial import Delaunay

from hettui.tui.panels.mapping.cells import COLOURS
from hettui.tui.panels.mapping.venn import REGIONS, DrawnRegion, least_height, venn_diagram

SIZES = [(78, 10), (78, 13), (78, 19), (78, 46), (118, 24), (113, 46), (198, 44)]
ATTACKS = st.lists(
    st.tuples(st.sampled_from(REGIONS), st.sampled_from(["", "scan", "攻撃" * 6, "long-" * 14])),
    min_size=1,
    max_size=30,
)


def regions_for(attacks, selected):
    """Attack N is named `@N_...%`, which shows whose name it is even when the middle is cut."""
    regions = {}
    for sets in REGIONS:
        own = [n for n, (where, _) in enumerate(attacks) if where == sets]
        names = tuple(f"@{n}_{attacks[n][1]}%" for n in own)
        regions[sets] = DrawnRegion(sets, names, own.index(selected) if selected in own else None)
    return regions


def read(diagram):
    """Each set's outline as a shape, and the cells of each name."""
    outlines, names = {colour: [] for colour in COLOURS.values()}, {}
    for y, line in enumerate(diagram.split("\n", allow_blank=True)):
        for span in line.spans:
            if (colour := str(span.style).removeprefix("bold ")) in outlines:
                ends = (span.start, span.end - 1)
                outlines[colour] += [(cell_len(line.plain[:x]), y) for x in ends]
        for found in re.finditer(r"@(\d+)[^%@]*%", line.plain):
            names[int(found[1])] = [
                (cell_len(line.plain[:x]), y) for x in (found.start(), found.end() - 1)
            ]
    return [Delaunay(cells) for cells in outlines.values()], names


@given(ATTACKS, st.sampled_from(SIZES), st.booleans(), st.integers(0, 29))
def test_every_attack_is_in_its_own_region_or_counted_there(attacks, size, curves, selected):
    selected %= len(attacks)
    diagram = venn_diagram(regions_for(attacks, selected), *size, curves)
    lines = diagram.plain.split("\n")
    assert (set(map(cell_len, lines)), len(lines)) == ({size[0]}, size[1])
    shapes, names = read(diagram)
    for attack, cells in names.items():
        inside = np.array([shape.find_simplex(cells) >= 0 for shape in shapes])
        assert (attacks[attack][0] == inside.T).all(), diagram.plain
    assert len(names) + sum(map(int, re.findall(r"\+(\d+)", diagram.plain))) == len(attacks)
    at = re.search(f"@{selected}[_…]", diagram.plain).start()
    assert diagram.get_style_at_offset(Console(), at).reverse


@given(ATTACKS)
def test_the_least_height_is_the_first_that_draws_the_sets(attacks):
    regions = regions_for(attacks, 0)
    height = least_height(regions)
    assert "POINT" in venn_diagram(regions, 78, height, False).plain
    assert "No room" in venn_diagram(regions, 78, height - 1, False).plain


@pytest.mark.parametrize(
    ("name", "curves", "round"), [("", True, True), ("", False, False), ("x" * 60, True, False)]
)
def test_circles_are_drawn_only_where_allowed_and_every_name_fits(name, curves, round):
    diagram = venn_diagram(regions_for([(sets, name) for sets in REGIONS], 0), 118, 24, curves)
    assert ("╭" not in diagram.plain) == round


@pytest.mark.parametrize("size", [(1, 1), (40, 30), (78, 8)])
def test_a_space_too_small_says_so(size):
    diagram = venn_diagram(regions_for([(REGIONS[0], "")], 0), *size, False)
    assert diagram.plain.startswith("No room"[: size[0]])
