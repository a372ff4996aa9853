"""Where hettui keeps things: its bundled files, and the user's cache, config and state."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parents[1]


def bundled(folder: str) -> Path:
    """`themes` or `sample_data`: inside the package in a wheel, beside it in a checkout."""
    installed = _PACKAGE / folder
    return installed if installed.is_dir() else _PACKAGE.parent / folder


def sample_file() -> Path:
    """The bundled synthetic flow log, which holds an attack of each anomaly type."""
    return bundled("sample_data") / "synthetic_flows.csv"


def cache_dir() -> Path:
    """The folder for what can be made again, such as parsed files."""
    return _folder("HETTUI_CACHE_DIR", platformdirs.user_cache_path("hettui"))


def config_dir() -> Path:
    """The folder of the user's config, profiles and themes."""
    return _folder("HETTUI_CONFIG_DIR", platformdirs.user_config_path("hettui"))


def own_profiles() -> list[Path]:
    """The user's profiles, which apply wherever their columns match."""
    return sorted((config_dir() / "profiles").glob("*.toml"))


def state_dir() -> Path:
    """The folder for what the workbench and `watch` remember between runs."""
    return _folder("HETTUI_STATE_DIR", platformdirs.user_state_path("hettui"))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
