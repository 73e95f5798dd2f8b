"""A Slurm cluster of one node, with two cores and two placeholder GPUs, kept in one folder."""

import os
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# A requeued job waits for as long as cred_expire, which is two minutes by default.
CONFIGURATION = """
ClusterName=private
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=5
MinJobAge=3600
GresTypes=gpu
NodeName=localhost CoresPerSocket=2 RealMemory=8192 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
"""


def output_of(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


@contextmanager
def daemon(folder, *words):
    with (folder / f"{words[0]}.log").open("w") as log:
        process = subprocess.Popen(words, cwd=folder, stdout=log, stderr=log, process_group=0)
    try:
        yield
    finally:
        process.terminate()
        try:
            process.wait(20)
        finally:
            process.kill()


@contextmanager
def running_slurm(folder):
    """Slurm's commands reach this cluster through SLURM_CONF, which must be folder/slurm.conf."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "run these tests with scripts/test-slurm, which keeps them off the network"
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-1]\n")
    for name in ("gpu0", "gpu1"):
        (folder / name).symlink_to(os.devnull)
    for name in ("state", "spool"):
        (folder / name).mkdir()
    output_of("mungekey", "--create", f"--keyfile={folder}/munge.key")
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    with ExitStack() as stack:
        # --force accepts a socket in a folder that other users cannot enter.
        munged = "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files
        stack.enter_context(daemon(folder, *munged))
        wait_for((folder / "munge.socket").exists)
        stack.enter_context(daemon(folder, "slurmctld", "-D"))
        stack.enter_context(daemon(folder, "slurmd", "-D"))
        wait_for(lambda: output_of("sinfo", "--noheader", "--format=%t") == "idle")
        yield


def submit(*words):
    return output_of("sbatch", "--parsable", *words)


def described(job):
    words = output_of("scontrol", "--oneliner", "show", "job", job).split()
    return dict(word.split("=", 1) for word in words if "=" in word)


def ending(job):
    """Waits for the job to leave the queue, and returns its state and exit status."""
    wait_for(lambda: job not in output_of("squeue", "--noheader", "--array", "--format=%i").split())
    fields = described(job)
    return fields["JobState"], int(fields["ExitCode"].split(":")[0])


def processes_of_jobs():
    """Also those that Slurm has lost track of. The namespace hides the rest of the machine."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if b"SLURM_JOB_ID=" in path.read_bytes():
                found.append(int(path.parent.name))
    return found
