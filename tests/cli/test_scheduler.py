import os
import signal
import socket

import pandas as pd
import pytest
from sklearn.base import clone

from deap_fs import WrapperSelector
from deap_fs.study.weigh import _workflow
from deap_fs.tasks._task import Task
from tests.study.tables import planted

distributed = pytest.importorskip("distributed")

GA = "--population 6 --generations 2"


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "command",
    [
        "select t.csv --runs 5 --group site",
        f"select t.csv --runs 1 --search ga {GA}",
        f"weigh t.csv --runs 1 --method all {GA}",
        f"weigh t.csv --preset paper {GA}",
    ],
)
def test_a_cluster_gives_the_bytes_of_one_machine(shell, table, client, command, monkeypatch):
    monkeypatch.setattr(_workflow, "N_DESCENTS", 1)
    with distributed.get_task_stream(client) as stream:
        there = shell(f"{command} --json --scheduler {client.scheduler.address}").stdout
    assert stream.data
    assert there == shell(f"{command} --json --jobs 1").stdout


def test_a_client_is_a_pool_that_clones_share(client):
    twin = clone(WrapperSelector(search="forward", pool=client, random_state=0))
    assert twin.pool is client
    here = WrapperSelector(search="forward", random_state=0).fit(*planted())
    pd.testing.assert_frame_equal(twin.fit(*planted()).front_, here.front_)


def test_a_worker_killed_midway_changes_nothing(shell, table, client, monkeypatch):
    command = "select t.csv --runs 20 --json"
    here = shell(command).stdout
    victims, to_saved = list(client.run(os.getpid).values())[:1], Task.to_saved

    def kill_one(task, result):
        if task.key == "run 6" and victims:
            os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return to_saved(task, result)

    monkeypatch.setattr(Task, "to_saved", kill_one)
    assert shell(f"{command} --scheduler {client.scheduler.address} --out o").stdout == here
    assert not victims


def test_an_unreachable_scheduler_is_an_error(shell, table, monkeypatch):
    monkeypatch.setattr("deap_fs.parallel._cluster._CONNECT_WAIT", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        run = shell(f"select t.csv --out o --scheduler {address}", code=2)
    assert f"No Dask scheduler answers at '{address}'" in run.stderr
    assert not os.path.exists("o")
