"""What `halotile view` refuses: strangers, other sites, and any request that names a file."""

import os
import re
import socket
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from support import CAMERA, refusal
from viewing import viewing


def fetch(address, method="GET", **headers):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc, timeout=30)
    connection.request(method, parts.path, "{}" if method == "POST" else None, headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


def test_it_listens_on_loopback_alone_under_a_new_token_each_time():
    with viewing("median", CAMERA) as one, viewing("median", CAMERA) as other:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", one.address)
        assert one.address[-33:] != other.address[-33:]
        port = f":{urlsplit(one.address).port:04X}"
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        listening = [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"]
    assert listening == [f"0100007F{port}"]


def test_a_request_needs_the_token_and_the_pages_own_host_and_origin():
    with viewing("median", CAMERA) as viewer:
        address, port = viewer.address, urlsplit(viewer.address).port
        root = address[:-33]
        assert fetch(address).status == 200
        assert "default-src 'self'" in fetch(address).getheader("Content-Security-Policy")
        for stranger in (root, root + "main.js", root + "0" * 32 + "/", address[:-2] + "/"):
            assert fetch(stranger).status == 403
            assert fetch(stranger + "image", "POST").status == 403
        for host in ("example.org", f"example.org:{port}", "127.0.0.1.example.org", ""):
            assert fetch(address, Host=host).status == 403
        for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
            assert fetch(address + "image", "POST", Origin=origin).status == 403
        # ssh -L may forward another port.
        forwarded = {"Host": "localhost:9", "Origin": "http://localhost:9"}
        assert fetch(address + "image", "POST", **forwarded).status == 200
        assert fetch(address + "../" + str(CAMERA)).status == 404


def test_a_request_can_name_no_file_and_learns_nothing_of_one():
    np.savetxt("there.txt", np.eye(4))
    np.savetxt("named.txt", np.ones((3, 3)))
    with viewing("deblur --psf named.txt", CAMERA) as viewer:
        assert viewer.recipe()["psf"] == [3, 3]
        matrices = [
            (operation["name"], parameter["name"])
            for operation in viewer.ask("image")["operations"]
            for parameter in operation["parameters"]
            if parameter["kind"] == "matrix" and parameter["takes"] != "a digest"
        ]
        assert {("deblur", "psf"), ("convolve", "kernel"), ("sense", "matrix")} <= set(matrices)
        for operation, name in matrices:
            there, missing = (
                viewer.recipe((operation, {name: str(Path(file).resolve())}))
                for file in ("there.txt", "missing.txt")
            )
            assert (there["step"], there["name"]) == (0, name)
            assert there["error"].replace("there.txt", "missing.txt") == missing["error"]
        assert "can name a file" in viewer.recipe(("convolve", {"kernel": "named.txt"}))["error"]
        assert "no operation" in viewer.recipe((f"@{CAMERA}", {}))["error"]
        for option in ("mask", "save-psf", "scratch"):
            assert "not one of its" in viewer.recipe(("deblur", {option: "there.txt"}))["error"]
    assert sorted(path.name for path in Path().glob("*.*")) == ["named.txt", "there.txt"]


@pytest.mark.parametrize(
    "change",
    [{"level": 99}, {"level": -1}, {"column": 1e300}, {"row": "x"}, {"bands": [1]}, {"bands": []}],
)
def test_a_malformed_request_gets_an_error_and_the_viewer_goes_on(change):
    tile = {"layer": "before", "level": 0, "column": 0, "row": 0, "bands": [0], "stretch": "auto"}
    with viewing("median", CAMERA) as viewer:
        assert "error" in viewer.ask("tile", **tile | change)
        assert "picture" in viewer.ask("tile", **tile)


def test_the_browser_gets_an_address_that_works_once():
    opener = Path("xdg-open")
    opener.write_text('#!/bin/sh\necho "$1" > part && mv part opened\n')
    opener.chmod(0o755)
    env = os.environ | {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    with viewing("median", CAMERA, browser=True, env=env) as viewer:
        for _ in range(600):
            if Path("opened").exists():
                break
            time.sleep(0.05)
        opened = Path("opened").read_text().strip()
        assert opened != viewer.address
        assert fetch(opened).getheader("Location") == urlsplit(viewer.address).path
        assert fetch(opened).status == 403


def test_a_bad_call_is_refused_before_it_listens():
    assert "missing.tif" in refusal(1, "view", "median", "missing.tif", "--no-browser")
    assert "did you mean median" in refusal(2, "view", "medain", CAMERA, "--no-browser")
    assert "--stretch" in refusal(2, "view", "median", CAMERA, "--no-browser", "--stretch", "9")
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        assert "already in use" in refusal(
            1, "view", "median", CAMERA, "--no-browser", "--port", port
        )
