"""Running `halotile view`, and asking it what its page asks."""

import json
import signal
import subprocess
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from support import PROGRAM

SIDE = 512
DIRECT = build_opener(ProxyHandler({}))


class Viewer:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()
        assert self.address, process.stderr.read()

    def ask(self, question, **request):
        sent = Request(self.address + question, json.dumps(request).encode())
        sent.add_header("Content-Type", "application/json")
        with DIRECT.open(sent, timeout=120) as response:
            answer = json.loads(response.readline())
            if "picture" in answer:
                width, height = answer["picture"]
                pixels = np.frombuffer(response.read(), "u1").reshape(height, width, -1)
                answer["picture"] = np.broadcast_to(pixels, (height, width, 3))
        return answer

    def recipe(self, *steps, **request):
        """Each step is an operation's name and its values. With none, those of the command line."""
        listed = [{"operation": name, "given": given} for name, given in steps]
        return self.ask("recipe", steps=listed or self.ask("image")["steps"], **request)

    def picture(self, layer, recipe=None, level=0, **look):
        """Joins the tiles of a level. Values from 0 to 255 are shown as they are."""
        image = self.ask("image")
        whole = [0, 0, image["width"], image["height"]]
        request = {"bands": image["bands"], "stretch": "0,255", "gain": 1, "onScreen": whole} | look
        request |= {"layer": layer, "level": level, "recipe": recipe["id"] if recipe else ""}

        def tile(column, row):
            answer = self.ask("tile", column=column, row=row, **request)
            assert "error" not in answer, answer
            return answer["picture"]

        columns, rows = (range(-(-side // (SIDE << level))) for side in whole[2:])
        return np.vstack([np.hstack([tile(column, row) for column in columns]) for row in rows])


@contextmanager
def viewing(recipe, path, *words, browser=False, env=None):
    command = [PROGRAM, "view", recipe, path, *map(str, words), *["--no-browser"] * (not browser)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, errors="replace", env=env, **pipes) as process:
        try:
            yield Viewer(process)
        finally:
            process.send_signal(signal.SIGTERM)
            errors = process.stderr.read()
    assert "Sanitizer" not in errors and "runtime error" not in errors, errors
    assert process.returncode in (0, 128 + signal.SIGTERM), errors


def run_in_shell(command):
    """Runs a command as a user would paste it."""
    done = subprocess.run(
        ["bash", "-c", f'PATH="$0:$PATH"; {command}', PROGRAM.parent], capture_output=True
    )
    assert done.returncode == 0, done.stderr
