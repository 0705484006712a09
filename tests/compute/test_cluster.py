"""A real `dask scheduler` and `dask worker` processes, all on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import parabench as pb
import traced
from parabench.compute import executors
from toys import outputs_of
from tracing import CLIPS, FOLDS, Trace, wait_until

distributed = pytest.importorskip("distributed")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    """Its workers have another working folder and cache setting, and cannot import the tests."""

    def __init__(self, folder):
        self.folder, self.processes, self.file = folder, {}, folder / "scheduler.json"
        folder.mkdir()

    def start(self, *words):
        command = [sys.executable, "-m", "dask", *words, "--scheduler-file", self.file, *LOOPBACK]
        environment = {**os.environ, "PARABENCH_CACHE": str(self.folder / "unused"), "PYTHONPATH": ""}
        process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=subprocess.DEVNULL)
        self.processes[process.pid] = process
        return process

    def add_worker(self):
        return self.start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", self.folder)

    def wait_for(self, workers):
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)


@pytest.fixture
def trace(tmp_path, monkeypatch):
    return Trace(tmp_path, monkeypatch)


@pytest.fixture
def cluster(trace, tmp_path):
    cluster = Cluster(tmp_path / "cluster")
    try:
        cluster.scheduler = cluster.start("scheduler", "--port", "0")
        cluster.add_worker()
        cluster.add_worker()
        cluster.wait_for(2)
        yield cluster
    finally:
        for process in cluster.processes.values():
            process.kill()
            process.wait()


def start_run(trace, cluster):
    program = (
        "from parabench import cli; from parabench.compute import executors; executors._CONNECT_SECONDS = 3; cli.main()"
    )
    command = [sys.executable, "-c", program, *trace.words, "--scheduler", cluster.address]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)
    cluster.processes[process.pid] = process
    return process


def test_workers_give_the_local_predictions_though_one_dies_extracting_and_one_training(trace, cluster):
    moments = {"extract": 9, "fit": 2}
    for kind, number in moments.items():
        trace.hold(kind, number)
    run = start_run(trace, cluster)
    for kind, number in moments.items():
        trace.wait_for(kind, number, run)
        cluster.processes[trace.steps(kind)[number - 1]].kill()
        if kind == "extract":
            cluster.add_worker()
    assert run.communicate(timeout=120)[1] == "Waiting for a worker...\n"
    assert trace.written() == trace.undisturbed
    assert CLIPS < len(trace.steps("extract")) <= CLIPS + 2
    assert FOLDS < len(trace.steps("fit")) <= FOLDS + 2
    assert run.pid not in trace.steps("")
    assert not (cluster.folder / "unused").exists()


def test_other_methods_then_faults_of_a_job_a_worker_and_the_scheduler(trace, cluster, monkeypatch):
    """One cluster serves them all, since it is slow to start."""

    def run(method, **settings):
        return outputs_of(pb.run(trace.table, method, target="pitch", **settings))

    remote = run("spectrogram-svm", scheduler=cluster.address, out="remote")
    with monkeypatch.context() as patch:
        patch.setenv("PARABENCH_CACHE", "own-cache")
        assert remote == run("spectrogram-svm", out="local")

    class Mean(pb.Extractor):
        """The run first builds it on a worker."""

        name = "mean"

        def extract(self, waveform):
            return abs(waveform[1:] - waveform[:-1]).mean()

    class Threshold(pb.Method):
        name = "threshold"
        endless: bool = False

        def fit(self, train):
            return self.fit(train) if self.endless else pb.Model(train.features(Mean()).mean())

        def predict(self, state, clips):
            return (clips.features(Mean()) - state) * [1, -1]

    assert run(Threshold(), scheduler=cluster.address, out="remote") == run(Threshold(), out="local")
    with pytest.raises(RecursionError, match="in fit"):
        run(Threshold(endless=True), scheduler=cluster.address)
    with pytest.raises(pb.ParabenchError, match="There is no device cuda:99"):
        run("chance", scheduler=cluster.address, device="cuda:99")
    with pytest.raises(pb.ParabenchError, match="A worker lacks a package: No module named 'traced'"):
        run(traced.Traced(), scheduler=cluster.address)
    with monkeypatch.context() as patch:
        patch.setattr(executors, "versions", lambda: {"numpy": "0.1"})
        with pytest.raises(pb.ParabenchError, match=r"A worker has other versions.*\n  numpy .*, not 0\.1"):
            run("chance", scheduler=cluster.address)

    hold = trace.hold("fit", FOLDS)
    orphan = start_run(trace, cluster)
    trace.wait_for("fit", FOLDS, orphan)
    cluster.scheduler.kill()
    message = orphan.communicate(timeout=120)[1]
    assert "went away. Finished work is kept" in message
    assert "Traceback" not in message, message
    hold.unlink()
    assert trace.run() == trace.undisturbed
    assert os.getpid() not in trace.steps("extract")


def test_an_address_where_no_scheduler_listens_is_named(cli, monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        done = cli("run", "--task", "synthetic", "--method", "chance", "--scheduler", address)
    assert done.exit_code == 1
    assert f"No Dask scheduler answers at {address}" in done.stderr


def test_the_slurm_recipe_in_the_docs(tmp_path, monkeypatch):
    """The stand-in for sbatch runs the job's script here, in a process group that serves as its id."""
    pytest.importorskip("dask_jobqueue")
    commands = {
        "sbatch": 'cp "$1" job-$$.sh; set -m; bash job-$$.sh >/dev/null 2>&1 & echo "Submitted batch job $!"',
        "scancel": 'kill -9 -- "-$1"',
    }
    for name, script in commands.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    page = (Path(__file__).parents[2] / "docs" / "cluster.md").read_text()
    recipe = page.partition("```python")[2].partition("```")[0].replace("ib0", socket.if_indextoname(1))
    done = subprocess.run([sys.executable, "-c", recipe], capture_output=True, text=True, timeout=300)
    assert "UAR" in done.stdout, done.stderr
    assert done.stderr == "Waiting for a worker...\n"
    jobs = [path.read_text() for path in tmp_path.glob("job-*.sh")]
    assert len(jobs) == 2
    assert all(word in jobs[0] for word in ("--cpus-per-task=8", "--nthreads 1", "--no-nanny", "tcp://127.0.0.1"))
