"""The config file, themes, and what is remembered."""

import json
import shutil

import pytest

from hettui.api.options import LoadOptions
from hettui.core.errors import InputError
from hettui.core.paths import config_dir, sample_file, state_dir
from hettui.engine.audit.settings import AuditSettings
from hettui.tui.state.config import Config, read_config
from hettui.tui.state.dataset import DataSource
from hettui.tui.state.preferences import Preferences
from hettui.tui.state.themes import read_theme, theme_files
from tests.tui.driving import workbench


def configure(text, name="config.toml"):
    path = config_dir() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


async def test_keys_are_remapped_and_the_footer_and_tabs_say_so():
    configure('[keys]\napp.help = "H"\n"data.label" = "L"\ntab.rare = "0"\n')
    async with workbench() as user:
        assert all(shown in user.text for shown in ("H help", "L label", "0:Rare"))
        await user.press("l", "?")
        assert not user.app.screen.is_modal
        await user.press("L")
        assert "The label column" in user.text


async def test_a_misspelt_key_is_named():
    configure('[keys]\nreplay.paly = "x"\nsweep.use = "U"\n')
    async with workbench(empty=True) as user:
        await user.until(lambda: not user.app.jobs)
        assert user.text.endswith("no such key: replay.paly (try replay.play)")


async def test_defaults_apply_to_the_workbench_and_not_to_commands(cli):
    configure('[defaults.audit]\nleak-mcc = 0.5\n[defaults.load]\nexclude = ["ttl"]\n')
    async with workbench() as user:
        assert user.panel.command()[2:] == ["--leak-mcc=0.5", "--exclude=ttl"]
        await user.check_command(cli)
    assert '"leak_mcc": 0.8' in cli("info", sample_file(), "--format", "json").out


async def test_recent_files_and_the_last_settings_come_back(tmp_path):
    log = shutil.copy(sample_file(), tmp_path / "log.csv")
    async with workbench(log, exclude=["ttl"]) as user:
        user.panel.change_settings(AuditSettings(leak_mcc=0.6))
    async with workbench(empty=True) as user:
        await user.press("down", "down", "enter")
        assert user.panel.command() == ["info", str(log), "--leak-mcc=0.6", "--exclude=ttl"]


@pytest.mark.parametrize(
    ("exclude", "words"),
    [
        (["ttl"], "without ttl"),
        (
            ["src_packets", "dst_packets", "tcp_window", "retransmits", "rtt_ms"],
            "without 5 columns",
        ),
    ],
)
async def test_excluded_columns_are_named_above_every_panel(exclude, words):
    async with workbench(exclude=exclude) as user:
        await user.press("5")
        assert user.text.splitlines()[1].endswith(words)


async def test_a_setting_stays_with_the_dataset_that_it_was_set_on(tmp_path):
    one, other = (shutil.copy(sample_file(), tmp_path / name) for name in ("a.csv", "b.csv"))
    async with workbench(one) as user:
        user.panel.change_settings(AuditSettings(leak_mcc=0.6))
        for path, expected in [(other, AuditSettings().leak_mcc), (one, 0.6)]:
            user.app.open(DataSource((path,)))
            await user.wait()
            assert user.panel.settings(AuditSettings).leak_mcc == expected


def test_settings_once_shared_by_all_datasets_go_to_the_last_one_opened(tmp_path):
    recent = [{"paths": [str(tmp_path / name)], "options": {}} for name in "ab"]
    state = {"version": 1, "settings.audit": {"leak_mcc": 0.6}, "recent": recent}
    state_dir().mkdir(parents=True)
    (state_dir() / "workbench.json").write_text(json.dumps(state))
    preferences = Preferences(Config(), pytest.fail)
    for name, expected in [("b", AuditSettings()), ("a", AuditSettings(leak_mcc=0.6))]:
        preferences.turn_to(DataSource((tmp_path / name,)))
        assert preferences.settings(AuditSettings) == expected


@pytest.mark.parametrize(
    "state",
    [
        "{",
        "[]",
        '{"version": 1, "datasets": [3]}',
        '{"version": 99, "settings.audit": {"leak_mcc": 0.1}}',
        '{"version": 1, "settings.audit": {"leak_mcc": 7}, "recent": [3], "theme": 1}',
        '{"version": 1, "settings.audit": 5, "recent": [{"paths": [], "options": {}}]}',
    ],
)
def test_damaged_state_is_done_without(state):
    state_dir().mkdir(parents=True)
    (state_dir() / "workbench.json").write_text(state)
    preferences = Preferences(Config(), pytest.fail)
    assert preferences.settings(AuditSettings) == AuditSettings()
    assert (preferences.recent(), preferences.theme) == ([], None)


def test_a_bad_default_is_named_and_ignored():
    warnings = []
    preferences = Preferences(Config(defaults={"load": {"lable": "x"}}), warnings.append)
    assert preferences.defaults(LoadOptions) == LoadOptions()
    assert "There is no 'lable'" in warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("theme = dark", "line 1"),
        ("them = 'dark'", "no entry 'them'"),
        ("theme = 3", "theme must be text"),
        ("version = 2", "another version"),
        ("[keys]\napp.quit = 3", "app.quit names no key"),
        ("[defaults]\neps = 3", "belongs to no command"),
    ],
)
def test_a_bad_config_is_refused_in_one_line(text, cause):
    configure(text)
    with pytest.raises(InputError, match=cause):
        read_config()


def _luminance(colour):
    linear = [
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.normalized
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05


@pytest.mark.parametrize("name", ["dark", "light", "high-contrast", "colour-blind"])
def test_every_text_colour_has_the_contrast_that_wcag_asks_for(name):
    colours = read_theme(name).colours
    for role in colours.keys() - {"background", "surface", "rule", "cursor"}:
        darker, lighter = sorted(map(_luminance, (colours[role], colours["background"])))
        assert lighter / darker >= (7 if name == "high-contrast" else 4.5), role


async def test_a_users_own_theme_recolours_what_is_already_drawn_and_is_remembered():
    configure('[colours]\nattack = "#ff00aa"\n', "themes/pink.toml")
    async with workbench() as user:
        assert "#ff00aa" not in user.app.export_screenshot()
        await user.press("T", *"pink", "enter")
        assert "#ff00aa" in user.app.export_screenshot()
    async with workbench(empty=True, theme=None) as user:
        assert user.app.theme_file.name == "pink"


async def test_every_bundled_theme_can_be_put_on():
    async with workbench() as user:
        for name in theme_files():
            user.app.apply_theme(read_theme(name))
            await user.settle()
            assert "along the file" in user.text
            assert user.text.isascii() == (name == "mono")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[colours]\natack = "#ff00aa"', "no colour 'atack'"),
        ('[colours]\nattack = "#ff0"\nnormal = "reddish"', "normal is not a colour"),
        ('palette = "mine"', "no palette 'mine'"),
    ],
)
def test_a_bad_theme_is_refused_in_one_line(text, cause):
    configure(text, "themes/bad.toml")
    with pytest.raises(InputError, match=cause):
        read_theme("bad")
