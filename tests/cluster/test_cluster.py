"""A real scheduler and two worker processes, on loopback, give the single machine's results."""

import asyncio
import json
import logging
import os
import signal
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest

import hettui
from hettui.views.formats.json import jsonable
from tests.tui.driving import workbench

distributed = pytest.importorskip("distributed")


def start(**options):
    return distributed.LocalCluster(
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
        **options,
    )


@pytest.fixture(scope="module")
def cluster():
    with start(n_workers=2) as started:
        yield started
        hettui.load(hettui.sample_file(), scheduler=started.scheduler_address).runner.client.close()


@pytest.fixture(scope="module")
def flooded(tmp_path_factory):
    """A flood that is several partitions long, and hosts that first appear late."""
    frame = pd.read_csv(hettui.sample_file())
    flood = frame[frame.label == "SYN flood"].sample(1_500, replace=True, random_state=0)
    path = tmp_path_factory.mktemp("cluster") / "flooded.csv"
    pd.concat([frame[:600], flood, frame[2_600:3_800]]).to_csv(path, index=False)
    return path


def close_to(expected):
    if isinstance(expected, dict):
        return {key: close_to(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [close_to(value) for value in expected]
    return pytest.approx(expected, rel=1e-9) if isinstance(expected, float) else expected


@pytest.mark.parametrize("partition_rows", [170, 1_000, 10**6])
def test_results_for_any_partition_size(cli, cluster, flooded, tmp_path, partition_rows):
    hettui.convert(flooded, tmp_path, partition_rows=partition_rows)
    for words in (["map"], ["replay", "--eps=1"], ["sweep", "--window=300"]):
        alone = cli(*words, flooded, "--format=json")
        spread = cli(*words, tmp_path, "--format=json", "--scheduler", cluster.scheduler_address)
        found, expected = (json.loads(one.out) | {"inputs": None} for one in (spread, alone))
        assert found == close_to(expected), spread.err


def test_a_filter_on_a_file_that_was_not_converted(cluster, flooded):
    options = {"where": "proto=tcp", "exclude": "ttl"}
    spread = hettui.map(flooded, scheduler=cluster.scheduler_address, **options)
    assert jsonable(spread.attacks) == close_to(jsonable(hettui.map(flooded, **options).attacks))


def test_other_options_and_commands(cli, cluster, flooded, tmp_path):
    hettui.convert(flooded, tmp_path, partition_rows=1_000)
    for words in (
        ["map", "--features=portable"],
        ["replay", "--sample=0.5", "--mode=collective"],
        ["info"],
    ):
        alone = cli(*words, tmp_path, "--format=json")
        spread = cli(*words, tmp_path, "--format=json", "--scheduler", cluster.scheduler_address)
        found, expected = (json.loads(one.out) | {"inputs": None} for one in (spread, alone))
        assert found == close_to(expected), spread.err


def test_cells_of_the_grid_run_on_the_workers(cluster, flooded, tmp_path):
    hettui.convert(flooded, tmp_path, partition_rows=1_000)
    scores = pd.read_csv(flooded)["ttl"].to_numpy()
    detectors = {name: name for name in ("pca", "dbscan", "hettui")}
    detectors |= {"given": scores, "first": lambda x: x[:, 0], "broken": lambda x: 1 / 0}
    done = cluster.scheduler.n_tasks
    spread = hettui.evaluate(tmp_path, detectors, scheduler=cluster.scheduler_address).results
    assert cluster.scheduler.n_tasks >= done + len(spread)
    alone = hettui.evaluate(flooded, detectors).results
    assert spread["error"].notna().tolist() == (spread["detector"] == "broken").tolist()
    measures = ["auc", "auc_low", "recall", "conversation_auc"]
    assert jsonable(spread[measures]) == close_to(jsonable(alone[measures]))


def test_a_report_sums_the_partitions(cluster, flooded, tmp_path):
    hettui.convert(flooded, tmp_path, partition_rows=1_000)
    spread = hettui.report(tmp_path, scheduler=cluster.scheduler_address)
    assert spread.inputs.equals(hettui.report(tmp_path).inputs)


def test_a_result_that_is_slow_to_travel(cluster):
    class Slow:
        def __reduce__(self):
            time.sleep(0.7)
            return int, (7,)

    runner = hettui.load(hettui.sample_file(), scheduler=cluster.scheduler_address).runner
    assert list(runner.stream(lambda _: Slow(), [(0,)])) == [7]


def test_the_workbench_uses_the_cluster(cluster, flooded, tmp_path):
    async def visit_panels():
        async with workbench(tmp_path, scheduler=cluster.scheduler_address) as user:
            for key, text in [("3", "SYN flood"), ("4", "flagged flow")]:
                done = cluster.scheduler.n_tasks
                await user.press(key)
                assert text in user.text
                assert cluster.scheduler.n_tasks > done

    hettui.convert(flooded, tmp_path, partition_rows=1_000)
    asyncio.run(visit_panels())


def test_flows_that_are_in_no_cache_are_sent_to_the_workers(cli, cluster, flooded):
    done = cli("map", flooded, "--no-cache", "--scheduler", cluster.scheduler_address)
    assert (done.code, done.out) == (0, cli("map", flooded).out)


def test_flows_that_workers_cannot_see_are_refused(cluster, flooded, tmp_path):
    hettui.convert(flooded, tmp_path / "parts")
    flows = hettui.load(tmp_path / "parts", scheduler=cluster.scheduler_address)
    (tmp_path / "parts").rename(tmp_path / "elsewhere")
    with pytest.raises(hettui.InputError, match="hettui convert"):
        hettui.map(flows)


def test_a_worker_killed_mid_run(cluster, flooded, tmp_path):
    hettui.convert(flooded, tmp_path, partition_rows=100)
    victims = [next(iter(cluster.workers.values())).pid]

    def kill_one(stage, done, total):
        if stage == "Scoring attacks" and done == 3 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    spread = hettui.map(tmp_path, scheduler=cluster.scheduler_address, progress=kill_one)
    assert not victims
    assert jsonable(spread.attacks) == close_to(jsonable(hettui.map(flooded).attacks))


@pytest.mark.parametrize(("lost", "said"), [("worker", "no workers"), ("scheduler", "stopped")])
def test_a_cluster_lost_mid_run(monkeypatch, lost, said):
    from hettui.core.cluster import connect

    def jobs():
        yield (0,)
        doomed.sync((doomed.workers[0] if lost == "worker" else doomed.scheduler).close)
        yield (0,)

    monkeypatch.setattr("hettui.core.cluster._WORKERLESS_SECONDS", 0.5)
    impatient = pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "1s"})
    with impatient, start(n_workers=1, processes=False, protocol="tcp") as doomed:
        runner = connect(doomed.scheduler_address)
        with runner.client, pytest.raises(hettui.InputError, match=said):
            list(runner.stream(abs, jobs()))


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_the_terminals_signals_reach_local_workers_quietly(name):
    script = f"""
import hettui, os, signal, time
signal.signal(signal.{name}, signal.default_int_handler)
runner = hettui.load(hettui.sample_file(), scheduler="local").runner
try:
    list(runner.stream(lambda group: os.killpg(group, signal.{name}), [(os.getpgrp(),)]))
    time.sleep(60)
except KeyboardInterrupt:
    print("interrupted")
"""
    words = [sys.executable, "-c", script]
    done = subprocess.run(words, capture_output=True, text=True, start_new_session=True)
    assert (done.stdout, done.stderr) == ("interrupted\n", "")


def test_a_scheduler_that_is_not_there(cli):
    with socket.socket() as ours:  # bound and not listening, so nobody else has the port
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        done = cli("map", hettui.sample_file(), "--scheduler", address)
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert f"{address}: no Dask scheduler answers" in done.err


def test_local_listens_on_loopback_only_and_serves_no_page():
    script = """
import hettui, json, psutil
flows = hettui.load(hettui.sample_file(), scheduler="local")
ours = [psutil.Process(), *psutil.Process().children(recursive=True)]
hosts = {c.laddr.ip for p in ours for c in p.net_connections() if c.status == "LISTEN"}
scheduler = flows.runner.client.cluster.scheduler
pages = len(scheduler.http_application.wildcard_router.rules)
print(json.dumps([sorted(hosts), scheduler.address[:3], pages, len(hettui.map(flows).attacks)]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stderr, json.loads(done.stdout)) == ("", [["127.0.0.1"], "tls", 0, 7])
