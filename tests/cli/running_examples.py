"""Running the programs in examples/."""

import os
import subprocess
import sys

from support import BUILD, ROOT


def example(name, *words):
    path = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    command = [sys.executable, ROOT / "examples" / name, *words]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | path)
    assert done.returncode == 0, done.stderr
    return [line.split() for line in done.stdout.splitlines()]
