"""The scripts in examples/slurm, under a real Slurm. scripts/test-slurm runs these."""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from batches import batch, outputs, report, scenes
from private_slurm import (
    described,
    ending,
    output_of,
    processes_of_jobs,
    running_slurm,
    submit,
    wait_for,
)
from support import BUILD, ROOT, SCENE, halotile, mosaic, read

EXAMPLES = ROOT / "examples/slurm"
RESTORE = EXAMPLES / "restore.py"
COMPLETED = ("COMPLETED", 0)

# It describes its workers in JOB.json, and then waits for the file `go`.
PROBE = """
import json, os, pathlib, signal, time, distributed

def describe(dask_worker):
    return {
        "job": os.environ["SLURM_JOB_ID"],
        "cores": sorted(os.sched_getaffinity(0)),
        "gpu": os.environ.get("CUDA_VISIBLE_DEVICES"),
        "threads": dask_worker.state.nthreads,
        "memory": dask_worker.memory_manager.memory_limit,
    }

if "STUBBORN" in os.environ:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
with distributed.Client(scheduler_file=os.environ["SCHEDULER_FILE"]) as client:
    client.wait_for_workers(int(os.environ["SLURM_NTASKS"]))
    seen = pathlib.Path(os.environ["SLURM_JOB_ID"])
    seen.write_text(json.dumps(list(client.run(describe).values())))
    seen.rename(f"{seen}.json")
    while not os.path.exists("go"):
        time.sleep(0.1)
"""


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        patch.setenv("PATH", f"{BUILD}:{Path(sys.executable).parent}", prepend=":")
        patch.setenv("PYTHONPATH", str(BUILD / "python"))
        patch.setenv("DASK_TEMPORARY_DIRECTORY", str(folder))
        with running_slurm(folder):
            yield


@pytest.fixture(autouse=True)
def leaving_no_process(in_empty_folder):
    yield
    output_of("scancel", "--me")
    wait_for(lambda: not output_of("squeue", "--noheader"))
    for log in sorted(Path().glob("slurm-*.out")):
        print(log, log.read_text(), sep="\n")
    assert not processes_of_jobs()


def dask_job(*program, workers=2, cores=1, options=()):
    size = "--nodes=1", f"--ntasks-per-node={workers}", f"--cpus-per-task={cores}"
    return submit(*size, *options, EXAMPLES / "dask.sbatch", *program)


def probe(**size):
    Path("probe.py").write_text(PROBE)
    return dask_job("probe.py", **size)


def workers_of(job):
    wait_for(Path(f"{job}.json").exists)
    return json.loads(Path(f"{job}.json").read_text())


def array_job(indices, *words):
    size = f"--array={indices}", "--cpus-per-task=1"
    job = submit(*size, EXAMPLES / "array.sbatch", "denoise", "in", "--to", "out", *words)
    first, last = map(int, indices.split("-"))
    return [f"{job}_{index}" for index in range(first, last + 1)]


def requeue(job):
    """Holds the job between its two starts, and returns the function that releases it."""
    output_of("scontrol", "requeuehold", job)
    wait_for(lambda: described(job)["JobState"] == "PENDING")
    return lambda: output_of("scontrol", "release", job)


def stamps(paths):
    """A file that is made again gets another stamp."""
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def assert_same_images(count):
    assert outputs("out") == outputs("local") and len(outputs("out")) == count
    for name in outputs("out"):
        np.testing.assert_array_equal(read(f"out/{name}"), read(f"local/{name}"))


def test_dask_job_keeps_its_pieces_through_a_requeue_a_cancellation_and_a_kill():
    mosaic(SCENE, "in.tif", "5000x4000", "--bands", "1,2,3", "--noise", 4)
    words = RESTORE, "denoise", "in.tif", "out.tif"

    def pieces():
        checksums = Path(".out.tif.halotile-pieces").glob("*.tif.crc")
        return stamps(path.with_suffix("") for path in checksums)

    def expect_more_pieces_beside(kept):
        wait_for(lambda: len(pieces()) > len(kept))
        assert kept.items() <= pieces().items()

    job = dask_job(*words)
    wait_for(pieces)
    release = requeue(job)
    kept = pieces()
    release()
    expect_more_pieces_beside(kept)

    output_of("scancel", job)
    assert ending(job)[0] == "CANCELLED" and described(job)["Restarts"] == "1"
    assert not processes_of_jobs() and not list(Path().glob("scheduler*"))
    kept = pieces()
    job = dask_job(*words)
    expect_more_pieces_beside(kept)

    # As when a node fails: nothing is tidied, and the same job starts again.
    killed = processes_of_jobs()
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in killed:
            os.kill(process, number)
    assert ending(job)[0] == "FAILED" and list(Path().glob("scheduler*"))
    kept = pieces()
    output_of("scontrol", "requeue", job)
    expect_more_pieces_beside(kept)

    assert ending(job) == COMPLETED
    assert not Path(".out.tif.halotile-pieces").exists()
    halotile("run", "denoise", "in.tif", "local.tif")
    np.testing.assert_array_equal(read("out.tif"), read("local.tif"))


def test_array_keeps_its_files_through_a_requeue_and_a_cancellation():
    Path("in").mkdir()
    for number in range(8):
        mosaic(SCENE, f"in/{number}.tif", 1500, "--bands", "1,2,3", "--noise", 3 + number)

    def inputs(shard, status):
        lines = report(name=f"halotile-report-{shard}-of-2.jsonl")
        return {name for name, line in lines.items() if line["status"] == status}

    def finished(shard):
        path = Path(f"out/halotile-report-{shard}-of-2.jsonl")
        return path.exists() and path.read_text().endswith("\n")

    first, second = array_job("1-2")
    wait_for(lambda: finished(1) and finished(2))
    output_of("scancel", second)
    release = requeue(first)
    assert ending(second)[0] == "CANCELLED"
    early = {shard: inputs(shard, "done") for shard in (1, 2)}
    kept = stamps(Path("out").glob("*.tif"))

    release()
    assert ending(first) == COMPLETED and described(first)["Restarts"] == "1"
    assert early[1] <= inputs(1, "skipped") and inputs(1, "done")

    assert [ending(task) for task in array_job("1-2")] == [COMPLETED] * 2
    assert early[2] <= inputs(2, "skipped") and inputs(2, "done") and not inputs(1, "done")
    reported = [*inputs(1, "skipped"), *inputs(2, "skipped"), *inputs(2, "done")]
    assert sorted(reported) == sorted(map(str, Path("in").iterdir()))
    assert stamps(kept) == kept
    batch("denoise", "in", "--to", "local")
    assert_same_images(8)


def test_bad_input_fails_only_its_own_task_of_an_array_from_zero():
    scenes("in/a.tif", "in/b.tif", "in/c.tif", "in/d.tif")
    Path("in/e.tif").write_text("no image")
    assert sorted(map(ending, array_job("0-2"))) == [COMPLETED, COMPLETED, ("FAILED", 1)]
    batch("denoise", "in", "--to", "local", status=1)
    assert_same_images(4)


def test_bad_input_fails_a_dask_job_without_gpus_after_the_rest_is_done():
    scenes("in/a.tif", "in/b.tif", "in/c.tif")
    Path("in/d.tif").write_text("no image")
    job = dask_job(RESTORE, "denoise", "in", "out", options=["--gpus-per-task=0"])
    assert ending(job) == ("FAILED", 1)
    assert sorted(line["status"] for line in report().values()) == [*["done"] * 3, "failed"]
    batch("denoise", "in", "--to", "local", status=1)
    assert_same_images(3)


def test_worker_has_all_the_cores_of_its_task(monkeypatch):
    monkeypatch.setenv("SLURM_CPU_BIND", "cores")  # A plain srun would then give it one core.
    (worker,) = workers_of(probe(workers=1, cores=2))
    assert (len(worker["cores"]), worker["threads"], worker["memory"]) == (2, 2, 4 << 30)


def test_workers_share_neither_a_core_nor_a_gpu():
    one, other = workers_of(probe())
    assert len(one["cores"]) == len(other["cores"]) == 1 and one["cores"] != other["cores"]
    assert {one["gpu"], other["gpu"]} == {"0", "1"}


def test_two_jobs_in_one_folder_keep_their_own_workers():
    jobs = [probe(workers=1), dask_job("probe.py", workers=1)]
    assert [[worker["job"] for worker in workers_of(job)] for job in jobs] == [[j] for j in jobs]
    Path("go").touch()
    assert list(map(ending, jobs)) == [COMPLETED] * 2
    assert not list(Path().glob("scheduler*"))


def test_job_fails_when_it_loses_its_workers():
    job = probe(workers=1)
    workers_of(job)
    output_of("scancel", f"{job}.0")
    assert ending(job)[0] == "FAILED"


def test_program_that_ignores_sigterm_does_not_outlive_its_job():
    job = probe(workers=1, options=["--export=ALL,STUBBORN=1"])
    workers_of(job)
    output_of("scancel", job)
    assert ending(job)[0] == "CANCELLED"
    assert not processes_of_jobs()
