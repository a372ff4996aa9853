from hettui.tui.keys import key_name
from hettui.tui.shell.app import Workbench
from hettui.tui.shell.keys import declared_bindings
from tests.tui.driving import workbench
from tests.tui.key_tables import PAGE, page


def keys_of(binding):
    return {key_name(key.strip()) for key in binding.key.split(",")}


def test_the_manual_lists_every_key():
    assert PAGE.read_text() == page(), "Run `python -m tests.tui.key_tables`."


def test_no_panel_takes_a_global_key():
    bindings = list(declared_bindings())
    reserved = {key for kind, one in bindings if kind is Workbench for key in keys_of(one)}
    taken = [
        b.id for kind, b in bindings if kind is not Workbench and keys_of(b) & reserved - {"esc"}
    ]
    assert taken == []


def test_every_action_has_a_key_that_tmux_leaves_alone():
    chords = [b.id for _, b in declared_bindings() if all("ctrl+" in key for key in keys_of(b))]
    assert chords == []


async def test_a_key_that_does_nothing_says_so():
    async with workbench() as user:
        await user.press("3", "p")
        assert "The paper maps only UNSW-NB15" in user.text
        await user.press("f", "f")
        assert user.text.endswith("f does nothing here. ? lists the keys, and esc goes back.")
        await user.press("down")
        assert "does nothing" not in user.text
        await user.press("4", "left")
        assert user.text.endswith("This is the first window.")
