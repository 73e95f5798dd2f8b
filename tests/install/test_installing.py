"""Each way to install halotile, used from outside the checkout. scripts/test-install runs these."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from faithful import description
from scipy import ndimage
from servers import serving
from support import BUILD, ROOT, SCENE, call, halotile, read

# Nothing may be found through these.
HINTS = ("PYTHONPATH", "LD_LIBRARY_PATH")
CLEAN = {name: value for name, value in os.environ.items() if name not in HINTS}
RECIPE = "denoise --weight 9"


def sh(*words, **options):
    command = list(map(str, words))
    done = subprocess.run(command, capture_output=True, text=True, **{"env": CLEAN} | options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def assert_denoised(*names, recipe=RECIPE):
    halotile("run", recipe, SCENE, "expected.tif", "--device", "cpu", "--overwrite")
    for name in names:
        np.testing.assert_array_equal(read(name), read("expected.tif"))
        assert description(name, True) == description("expected.tif", True)


def gdals_loaded_by(*command):
    traced = sh(*command, env=CLEAN | {"LD_DEBUG": "libs"})
    return [Path(path).resolve() for path in re.findall(r"calling init: (\S*libgdal\S*)", traced)]


def use_from_new_environment(*requirements, before=""):
    sh("/usr/bin/python3", "-m", "venv", "venv")
    sh("venv/bin/pip", "install", "--quiet", *requirements)
    sh("venv/bin/halotile", "run", RECIPE, SCENE, "command.tif", "--device", "cpu")
    job = f"import halotile; halotile.denoise({str(SCENE)!r}, 'python.tif', weight=9, device='cpu')"
    sh("venv/bin/python", "-c", before + job)
    assert_denoised("command.tif", "python.tif")


def test_deb_installs_the_program_and_the_library():
    sh("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
    (package,) = Path().glob("halotile_*.deb")
    assert "libgdal" in sh("dpkg-deb", "--field", package, "Depends")
    if os.geteuid() != 0 or Path("/usr/bin/halotile").exists():
        pytest.skip("installing it takes root, and a machine that does not have it")
    sh("dpkg", "--install", package)
    try:
        sh("/usr/bin/halotile", "run", RECIPE, SCENE, "command.tif", "--device", "cpu")
        sh("cmake", "-S", "/usr/share/doc/halotile/examples/cpp", "-B", "example")
        sh("cmake", "--build", "example")
        sh("example/restore", SCENE, "example.tif", RECIPE)
    finally:
        sh("dpkg", "--purge", "halotile")
    assert_denoised("command.tif", "example.tif")


def test_example_finds_the_package_in_any_prefix():
    sh("cmake", "--install", BUILD, "--prefix", "first")
    prefix = Path("first").rename("moved here").resolve()
    sh("cmake", "-S", ROOT / "examples/cpp", "-B", "example", f"-DCMAKE_PREFIX_PATH={prefix}")
    sh("cmake", "--build", "example")
    assert "denoise --method learned" in sh("example/restore", SCENE, "example.tif")
    assert_denoised("example.tif", recipe="denoise")
    assert [path.name for path in prefix.rglob("*.h")] == ["halotile.h"]
    exported = sh("nm", "--dynamic", "--defined-only", "-C", next(prefix.rglob("libhalotile.so")))
    assert all("halotile::v1::" in line for line in exported.splitlines())


def assert_portable(program, libraries, licences):
    """It has the drivers that are plug-ins, finds certificates, and may be passed on."""
    for name in ("out.jp2", "out.nc"):
        sh(program, "blur", SCENE, name, "--sigma", 0, "--bands", 1)
        np.testing.assert_array_equal(read(name), read(SCENE)[:1])

    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout own.pem -out own.pem"
    sh("openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1")
    with serving("own.pem") as server:
        words = [program, "blur", f"/vsicurl/{server.url}/out.jp2", "remote.tif"]
        local = {"no_proxy": "127.0.0.1"}
        # The host's certificates were read, and none of them vouches for this server.
        assert re.search("self.signed", call(*words[1:], program=program, env=local).stderr)
        sh(*words, env=local | {"SSL_CERT_FILE": "own.pem"})

    names = " ".join(path.name for path in libraries.iterdir())
    assert "libgdal" in names
    assert not re.search("fftw|jbig|lzo|poppler|readline|rttopo|x26[45]", names)
    notices = (licences / "README").read_text()
    assert re.findall(r"(\S+) \(Debian\)", notices) == ["libjs-leaflet"]  # It is built in.
    for package in ("libgdal-core", "geos", "eigen", "libhwy"):
        assert f"\n{package} " in notices
        assert any((licences / package).iterdir())


def test_pack_runs_on_its_own_libraries_and_data():
    built = Path(os.environ["HALOTILE_PORTABLE_BUILD"], "halotile")
    sh(ROOT / "scripts/pack", "pack.tar.xz", built, env=CLEAN | {"XZ_OPT": "-0"})
    sh("tar", "xf", "pack.tar.xz")
    program = Path("halotile").rename("any where").resolve() / "bin/halotile"
    outside = re.findall(r"=> (/(?:usr/)?lib\S*)", sh("ldd", program))
    assert all(re.search(r"/lib(c|m|mvec|dl|rt|pthread|resolv)\.so", path) for path in outside)
    astray = CLEAN | {"PROJ_DATA": "/nowhere", "GDAL_DATA": "/nowhere"}
    assert (
        sh(program, "run", RECIPE, SCENE, "out.tif", "--device", "cpu", "--quiet", env=astray) == ""
    )
    assert_denoised("out.tif")
    sh(program, "corners", SCENE, "points.geojson", env=astray)
    assert "EPSG::31985" in Path("points.geojson").read_text()
    assert_portable(program, program.parents[1] / "lib", program.parents[1] / "licences")


def test_pip_builds_and_installs_from_a_git_url():
    quickly = [
        "cmake.args=-DHALOTILE_CUDA=OFF;-DCMAKE_CXX_COMPILER=clang++-22",
        "cmake.build-type=None",
    ]
    settings = [f"--config-settings={setting}" for setting in quickly]
    use_from_new_environment(*settings, f"git+file://{ROOT}", "scipy")
    opening = "functools.partial(scipy.ndimage.grey_opening, size=(1, 7, 5))"
    job = f"halotile.apply({opening}, {str(SCENE)!r}, 'opened.tif', halo=6, tile=50)"
    sh("venv/bin/python", "-c", f"import functools, halotile, scipy.ndimage; {job}")
    np.testing.assert_array_equal(read("opened.tif"), ndimage.grey_opening(read(SCENE), (1, 7, 5)))


def test_wheel_brings_its_own_gdal_and_lives_beside_that_of_rasterio():
    wheel = os.environ["HALOTILE_WHEEL"]
    opened = f"import rasterio; rasterio.open({str(SCENE)!r}).crs.to_wkt(); "
    use_from_new_environment(f"{wheel}[dask]", "rasterio", "mypy", before=opened)
    both = gdals_loaded_by("venv/bin/python", "-c", "import rasterio, halotile")
    assert [path.parent.name for path in both] == ["rasterio.libs", "halotile.libs"]
    (own,) = gdals_loaded_by("venv/bin/halotile", "--version")
    assert (own.parent / "halotile-data/proj.db").exists()
    (licences,) = own.parents[1].glob("halotile-*.dist-info/licenses")
    assert (licences / "nanobind/LICENSE").exists()
    assert_portable("venv/bin/halotile", own.parent, licences)

    Path("user.py").write_text(f"""
import distributed, numpy as np
import halotile, halotile.dask

if __name__ == "__main__":
    bands: int = halotile.blur(np.ones((9, 9)), sigma=2).ndim
    with distributed.Client(n_workers=2, host="127.0.0.1", dashboard_address=None):
        summary = halotile.dask.run({RECIPE!r}, {str(SCENE)!r}, "dask.tif", piece=128,
                                    device="cpu", co=["BLOCKXSIZE=128", "BLOCKYSIZE=128"])
    assert summary["plan"]["pieces"] == 9
else:
    halotile.denoise("a.tif", "b.tif", method="tvv") if 0 > len(__name__) else None
""")
    sh("venv/bin/python", "user.py")
    assert_denoised("dask.tif")
    checked = subprocess.run(
        ["venv/bin/mypy", "user.py"], capture_output=True, text=True, env=CLEAN
    )
    assert re.findall(r"user.py:(\d+): error", checked.stdout) == ["12"], checked.stdout
