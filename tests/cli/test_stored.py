"""What earlier releases wrote, from tests/stored/, is still taken for what it is."""

import os
import shutil
from pathlib import Path

import numpy as np
from batches import counts
from support import CAMERA, ROOT, halotile, read

STORED = ROOT / "tests/stored"


def lay_out(name):
    """Git keeps no times, so the input is given the one that it had."""
    shutil.copytree(STORED / name, Path(), dirs_exist_ok=True)
    shutil.copy(CAMERA, "in.png")
    os.utime("in.png", (1e9, 1e9))


def test_job_goes_on_from_a_journal_of_version_1():
    lay_out("journal-1")
    words = ["median", "in.png", "--size", 9, "--tile", 64, "--window", "0,0,256,256"]
    words += ["--co", "BLOCKXSIZE=64", "--co", "BLOCKYSIZE=64"]
    assert halotile(*words, "out.tif")["plan"]["passes"][0]["resumed_tiles"] == 5
    halotile(*words, "calm.tif")
    np.testing.assert_array_equal(read("out.tif"), read("calm.tif"))


def test_batch_knows_a_table_by_a_ledger_of_version_1():
    lay_out("ledger-1")
    ledger = Path("out/.halotile-ledger.jsonl")
    ledger.write_text(ledger.read_text().replace("/scenes", str(Path.cwd())))
    assert counts("corners", "in.png", "--to", "out", "--extension", "csv") == (0, 1, 0)


def test_batch_knows_an_image_by_a_record_of_version_1():
    lay_out("record-1")
    assert counts("edges", "in.png", "--to", "out", "--extension", "tif") == (0, 1, 0)
