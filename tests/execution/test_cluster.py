import os
import subprocess
import sys

import psutil
import pytest

from seeplab.errors import InputError, SolveError
from seeplab.execution.cluster import Cluster
from seeplab.execution.workers import Failures
from seeplab.study import Study

distributed = pytest.importorskip("distributed", reason="Dask is an optional extra")


@pytest.fixture
def cluster(tmp_path, free_port):
    """A scheduler and two workers on loopback. The workers have their own folder, and a cache path that is a file."""
    port, folder = free_port(), tmp_path / "elsewhere"
    address = f"tcp://127.0.0.1:{port}"
    folder.mkdir()
    (folder / "no cache").touch()
    environment = os.environ | {"SEEPLAB_CACHE": str(folder / "no cache")}
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    worker = ["worker", address, "--nthreads=1", "--no-nanny", f"--local-directory={folder}"]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *local], cwd=folder, env=environment)
        for role in (["scheduler", f"--port={port}"], worker, worker)
    ]
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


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
