"""The same capture as hettui, Argus and nfdump see it. The programs only read files."""

import os
import shutil
import subprocess

import pytest

import hettui

_ARGUS_FIELDS = "stime dur proto saddr sport dir daddr dport state spkts dpkts sbytes dbytes"


def _run(program, *words):
    path = shutil.which(program) or shutil.which(program, path="/usr/sbin")
    if not path:
        pytest.skip(f"{program} is not installed")
    command = [path, *map(str, words)]
    environment = {**os.environ, "TZ": "UTC"}
    return subprocess.run(command, check=True, capture_output=True, env=environment).stdout


def through_argus(capture, folder):
    _run("argus", "-X", "-r", capture, "-w", folder / "flows.argus")
    options = ["-X", "-n", "-u", "-L0", "-c", ",", "-r", folder / "flows.argus"]
    (folder / "ra.csv").write_bytes(_run("ra", *options, "-s", *_ARGUS_FIELDS.split()))
    return hettui.load(folder / "ra.csv", order="time")


def through_nfdump(capture, folder):
    _run("nfpcapd", "-r", capture, "-w", folder)
    # Its CSV has only whole seconds, which would shuffle the flows within the windows.
    (folder / "nfdump.json").write_bytes(_run("nfdump", "-R", folder, "-o", "json"))
    return hettui.load(folder / "nfdump.json", order="time")
