"""Kills, a full disk, and two runs at once. For more kills: PARABENCH_TEST_KILLS=50 pytest tests/test_faults.py"""

import errno
import itertools
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import parabench as pb
from tracing import CLIPS, FOLDS, Trace

# Each clip is a shard of its own, and each file of the result is logged just before it is complete.
PROGRAM = """
import glob, os, signal, traced
from parabench.features import shards
from parabench.cli import main

def fsync(descriptor, sync=os.fsync):
    if glob.glob("results/*/"):
        traced.step("write")
    sync(descriptor)

shards.SHARD_BYTES, os.fsync = 0, fsync
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
STEPS = {"extract": CLIPS, "fit": FOLDS, "write": 3}
KILLS = int(os.environ.get("PARABENCH_TEST_KILLS", 3))


@pytest.fixture
def trace(tmp_path, monkeypatch):
    return Trace(tmp_path, monkeypatch)


@pytest.fixture
def start(trace):
    """Starts the run as a process of its own."""
    processes = []

    def start(*more):
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-c", PROGRAM, *trace.words, *more]
        processes.append(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.mark.parametrize(("number", "how"), [*((number, "SIGKILL") for number in range(KILLS)), (KILLS, "SIGINT")])
def test_a_killed_run_resumes_with_its_finished_work(trace, start, number, how):
    kind, chance = list(STEPS)[number % len(STEPS)], random.Random(number)
    moment, last_step = chance.randint(1, STEPS[kind]), trace.hold("write", STEPS["write"])
    process = start()
    trace.wait_for(kind, moment, process)
    time.sleep(chance.uniform(0, 0.005))
    process.send_signal(getattr(signal, how))
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode
    assert not list(Path("results").glob("*/result.json"))

    last_step.unlink()
    assert trace.run() == trace.undisturbed
    # Only the step that was under way is done twice.
    assert len(trace.steps("extract")) + len(trace.steps("fit")) <= CLIPS + FOLDS + 1
    written = {path.name for path in Path("results").glob("*/*")}
    assert written == {"predictions.csv", "outputs.csv", "result.json", "inputs.json"}
    assert not list(pb.cache_root().glob("runs/*/*"))


def test_a_disk_that_fills_at_any_write_loses_nothing_finished(trace, tmp_path, monkeypatch):
    monkeypatch.setattr("parabench.corpus.audio_facts._SETTLED_NS", 0)
    for room in itertools.count():
        monkeypatch.setenv("PARABENCH_CACHE", str(tmp_path / f"cache-{room}"))
        trace.log.write_text("")
        writes = itertools.count()

        def fsync(descriptor, writes=writes, room=room):
            if next(writes) >= room:
                os.ftruncate(descriptor, 10)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            try:
                trace.run(f"results-{room}")
                break
            except OSError as error:
                failure = error
        assert failure.errno == errno.ENOSPC
        assert not Path(failure.filename).exists()
        assert not list(tmp_path.rglob("*.partial"))
        lost_a_shard = "features" in Path(failure.filename).parts
        assert trace.run(f"results-{room}") == trace.undisturbed
        assert len(trace.steps("fit")) <= FOLDS + 1
        assert lost_a_shard or len(trace.steps("extract")) == CLIPS
    assert room >= FOLDS + 5


def test_the_command_line_names_the_file_that_did_not_fit(trace, cli, monkeypatch):
    def fsync(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    done = cli("run", "--task", trace.table, "--target", "pitch", "--method", "chance")
    assert done.exit_code == 1
    assert done.stderr.startswith(f"Error: {pb.cache_root()}")
    assert done.stderr.endswith(": No space left on device\n")


def test_two_runs_fill_one_cache_at_once(trace, start):
    hold = trace.hold("extract", 10)
    other = start("--seed", "1", "--out", "other")
    trace.wait_for("extract", 10, other)
    assert trace.run("own") == trace.undisturbed
    assert trace.steps("extract").count(os.getpid()) == CLIPS - 9
    hold.unlink()
    assert other.wait() == 0
    assert trace.run("again") == trace.undisturbed != trace.written("other")
    assert trace.steps("extract").count(os.getpid()) == CLIPS - 9


def test_the_same_run_started_twice_is_done_once(trace, start):
    hold = trace.hold("fit", 2)
    first = start()
    trace.wait_for("fit", 2, first)
    second = start()
    assert "Waiting for it" in second.stderr.readline()
    hold.unlink()
    assert (first.wait(), second.wait()) == (0, 0)
    assert trace.steps("fit") == [first.pid] * FOLDS
    assert trace.written() == trace.undisturbed
