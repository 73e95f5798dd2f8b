"""A short run of each fuzz target, from a fixed seed. HALOTILE_FUZZ_RUNS makes it longer."""

import io
import os
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import BUILD, ROOT

STORED = ROOT / "tests/stored/deblur-1"


def exif():
    tags = Image.Exif()
    tags.update({271: "Maker", 274: 6, 34665: {33434: 0.01}, 34853: {1: "N"}})
    return tags.tobytes()


def photo(kind, **options):
    file = io.BytesIO()
    pixels = np.random.default_rng(0).integers(0, 256, (5, 7, 3), "uint8")
    Image.fromarray(pixels).save(file, kind, exif=exif(), dpi=(72, 72), **options)
    return file.getvalue()


def noise(size, strategy):
    values = np.random.default_rng(0).normal(128, 9, size).astype("uint8")
    compressor = zlib.compressobj(1, strategy=strategy)
    return compressor.compress(values) + compressor.flush()


def journal():
    lines = (STORED / ".out.tif.halotile/journal").read_bytes().splitlines()
    return b"job\n" + lines[2][17:] + b" # 12 34\n"


SEEDS = {
    "codestream": lambda: [photo("JPEG2000", tile_size=(4, 4), num_resolutions=1)],
    "exif": lambda: [exif()[6:]],
    "history": lambda: [b"halotile history 1\n1 1 1 1 1 cpu blur\n"],
    "inflate": lambda: [noise(30000, zlib.Z_HUFFMAN_ONLY), noise(300, zlib.Z_DEFAULT_STRATEGY)],
    "journal": lambda: [journal()],
    "ledger": lambda: [(STORED / "out/.halotile-ledger.jsonl").read_bytes()],
    "matrix": lambda: [b"Title\n0,5;1/2\n2;3 # c\n", b"k = [[1, 2],\n [3, 4]]", b'"1,5",2\r\n3,4'],
    "name_list": lambda: [b'# list\r\n"a b.tif",\r\n', b"a\0b\0", "a\nb".encode("utf-16")],
    "names": lambda: [
        b"/vsizip/{/vsicurl/http://user:word@host.invalid/a.zip?sig=1&id=2}/b.tif",
        b"/vsicurl?url=http%3A%2F%2Fhost.invalid%2Fa%3Fsig%3D1",
        b'NETCDF:"a.nc":sst',
        b"PG:dbname=a password='b c'",
    ],
    "options": lambda: [b"--memory 1.5G", b"--window=1,2,3,4 --json", b"--nodata nan"],
    "png": lambda: [photo("PNG"), bytes([1, 1, 0, 1, 4, *range(6), 3, *range(6)])],
    "recipe": lambda: [
        b"denoise --weight 1,2 --joint=no ! blur --box 3",
        b"deblur --psf 'motion:5,30' ! convolve --kernel \"1,2;3,4\" ! corners",
    ],
    "segments": lambda: [photo("JPEG", progressive=True), photo("PNG"), photo("WEBP")],
}


@pytest.mark.parametrize("target", SEEDS)
def test_parser_survives(target):
    Path("corpus").mkdir()
    for number, seed in enumerate(SEEDS[target]()):
        Path("corpus", str(number)).write_bytes(seed)
    runs = os.environ.get("HALOTILE_FUZZ_RUNS", "5000")
    done = subprocess.run(
        [BUILD / "halotile-fuzz", "-seed=1", f"-runs={runs}", "-timeout=60", "corpus"],
        env=os.environ | {"HALOTILE_FUZZ_TARGET": target},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-4000:]
    assert f"Done {runs} runs" in done.stderr
