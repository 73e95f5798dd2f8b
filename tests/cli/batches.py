"""Running a batch, and reading its report."""

import json
from pathlib import Path

from support import call, scene, write


def batch(*words, status=0, **options):
    done = call("batch", *words, "--json", **options)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def counts(*words, status=0):
    summary = batch(*words, status=status)
    return summary["done"], summary["skipped"], summary["failed"]


def report(folder="out", name="halotile-report.jsonl"):
    lines = [json.loads(line) for line in Path(folder, name).read_text().splitlines()]
    by_input = {line["input"]: line for line in lines}
    assert len(by_input) == len(lines)
    return by_input


def outputs(folder="out"):
    files = [str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()]
    return sorted(name for name in files if not name.startswith(("halotile-report", ".halotile-l")))


def scenes(*names, **options):
    """Each a little different from the last."""
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        driver = {".png": "PNG", ".jpg": "JPEG"}.get(Path(name).suffix, "GTiff")
        write(name, scene()[:, number:], driver=driver, place=driver == "GTiff", **options)
