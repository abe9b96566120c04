import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from seeplab.errors import InputError, SolveError
from seeplab.execution.cluster import Cluster
from seeplab.execution.workers import Failures
from seeplab.study import Study

distributed = pytest.importorskip("distributed", reason="Dask is an optional extra")
dask = pytest.importorskip("dask")
PAGE = (Path(__file__).parents[2] / "docs" / "cache-and-cluster.md").read_text(encoding="utf-8")


@pytest.fixture
def cluster(tmp_path, free_port):
    """The manual's recipe on loopback, with two workers. They have their own folder, and a cache that is a file."""
    if not (shutil.which("sh") and shutil.which("openssl")):
        pytest.skip("The recipe needs sh and openssl.")
    address, folder = f"tls://127.0.0.1:{free_port()}", tmp_path / "elsewhere"
    folder.mkdir()
    (folder / "no cache").touch()
    _, key, settings, start, _ = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    script = f"{key}{settings}env | grep ^DASK_"
    exported = subprocess.check_output(["sh", "-ec", script], env=os.environ | {"HOME": str(folder)}, text=True)
    secured = dict(line.split("=", 1) for line in exported.splitlines())
    environment = os.environ | secured | {"SEEPLAB_CACHE": str(folder / "no cache")}
    scheduler, worker = start.replace("tls://head-node:8786", address).splitlines()
    worker = worker.replace("--nworkers 16", "--no-nanny --host tls://127.0.0.1 --local-directory .")
    processes = [
        subprocess.Popen([sys.executable, "-m", *line.split()], cwd=folder, env=environment)
        for line in (scheduler, worker, worker)
    ]
    try:
        with dask.config.set(
            {name[5:].lower().replace("__", "."): value for name, value in secured.items() if "TLS" in name}
        ):
            with distributed.Client(address, timeout=120, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_client_without_the_key_and_a_worker_with_another_solver_are_refused(cluster, monkeypatch):
    def pretend_another_solver():
        from seeplab.execution import versions
        from seeplab.execution.cluster import installed_code

        versions.SOLVER_VERSION = "another"
        installed_code.cache_clear()

    address, _ = cluster
    with monkeypatch.context() as patch:
        patch.setattr("seeplab.execution.cluster._CONNECT_SECONDS", 1)
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            list(Cluster(address.replace("tls", "tcp")).map(abs, [1]))
    connected = Cluster(address)
    assert connected.count == 2
    with distributed.Client(address, set_as_default=False) as client:
        client.run(pretend_another_solver)
    for workers in (connected, Cluster(address)):
        with pytest.raises(InputError, match="does not run the same SeepLab"):
            list(workers.map(abs, [1]))
        workers.close()


def test_a_sweep_survives_a_killed_worker_and_gives_the_local_result(cluster, small_site, tmp_path):
    address, (_, first, second) = cluster
    remote = Study.open(small_site, tmp_path / "remote", address)
    workers = remote.context.workers
    assert {pid for _, pid in workers.map(lambda _: psutil.Process().pid, range(20))} == {first.pid, second.pid}

    def kill_one(done, total, note=""):
        if 0 < done < total:
            first.kill()

    swept = remote.sweep().run(kill_one)
    local = Study.open(small_site, tmp_path / "local").table().run()
    assert first.poll() is not None
    assert (swept.solved, workers.count) == (9, 1)
    assert swept.table.frame.to_numpy() == pytest.approx(local.frame.to_numpy(), rel=1e-5, abs=1e-9)

    def fussy(item):
        if item == 1:
            raise SolveError("it did not converge.")

    with pytest.raises(Failures, match="1 of 3 runs failed"):
        list(workers.map(fussy, range(3)))
    impatient = Cluster(address, patience=0.1)
    assert impatient.count == 1
    second.kill()
    with pytest.raises(SolveError, match="has no workers"):
        list(impatient.map(abs, [1]))
    workers.close()
    impatient.close()


def test_an_address_where_no_scheduler_answers_is_bad_input(free_port, monkeypatch):
    monkeypatch.setattr("seeplab.execution.cluster._CONNECT_SECONDS", 0.2)
    for address in (f"tcp://127.0.0.1:{free_port()}", "nonsense://127.0.0.1", "tcp://127.0.0.1:port"):
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            list(Cluster(address).map(abs, [1]))


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install \"\.\[dask\]\""):
        list(Cluster("tcp://127.0.0.1").map(abs, [1]))
