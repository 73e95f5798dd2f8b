"""A local cluster of three worker processes, beside one process."""

import os
import signal
import time
from pathlib import Path

import distributed
import numpy as np
import pytest
import tifffile
from batches import outputs, report, scenes
from faithful import description
from osgeo import gdal
from products import landsat
from scipy import ndimage
from support import CAMERA, SCENE, disc, mosaic, read, scene, valid, write

import halotile
import halotile.dask

pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    folder = str(tmp_path_factory.mktemp("dask"))
    with (
        distributed.LocalCluster(n_workers=3, local_directory=folder, **options) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


class Killer:
    """As a `progress`, it kills a worker that is in the middle of a task."""

    def __init__(self, client):
        try:
            client.wait_for_workers(3, timeout=20)
        except TimeoutError:  # Dask sometimes fails to restart the worker that was killed before.
            client.cluster.scale(len(client.cluster.worker_spec) + 1)
            client.wait_for_workers(3, timeout=120)
        self.client, self.pids, self.killed = client, client.run(os.getpid), None

    def __call__(self, phase, share):
        busy = [worker for worker, keys in self.client.processing().items() if keys]
        if share > 0.2 and busy and not self.killed:
            self.killed = self.pids[busy[0]]
            os.kill(self.killed, signal.SIGKILL)


def vectors(path):
    dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    return [feature.ExportToJson() for feature in dataset.GetLayer(0)]


def assert_same(ours, theirs):
    np.testing.assert_array_equal(read(ours), read(theirs))
    np.testing.assert_array_equal(valid(ours), valid(theirs))
    assert description(ours, True) == description(theirs, True)


@pytest.mark.parametrize("recipe", ["denoise", "denoise --weight 3 ! deblur --psf psf.txt"])
def test_split_mosaic_outlives_a_worker_and_equals_one_process(client, recipe):
    mosaic(SCENE, "in.tif", "2100x1600", "--bands", 4, "--blur", 1, "--noise", 4)
    np.savetxt("psf.txt", np.outer([1, 2, 1], [1, 2, 1]))
    options = {"type": "float32", "tile": 400}
    alone = halotile.run(recipe, "in.tif", "alone.tif", **options)
    killer = Killer(client)
    split = halotile.dask.run(recipe, "in.tif", "split.tif", piece=512, progress=killer, **options)
    assert killer.killed
    assert (split["recipe"], split["plan"]["pieces"]) == (alone["recipe"], 20)
    assert_same("split.tif", "alone.tif")
    assert halotile.run("@split.tif", "in.tif", "x.tif", dry_run=True)["recipe"] == alone["recipe"]
    assert sorted(map(str, Path().iterdir())) == ["alone.tif", "in.tif", "psf.txt", "split.tif"]


@pytest.mark.parametrize(
    ("recipe", "name", "options"),
    [
        ("blur", "out.tif", {"co": ["TILED=NO", "BLOCKYSIZE=48", "COMPRESS=ZSTD"]}),
        (
            "blur",
            "out.tif",
            {"co": ["BLOCKXSIZE=16", "BLOCKYSIZE=16", "INTERLEAVE=BAND", "SPARSE_OK=YES"]},
        ),
        ("blur", "out.tif", {"format": "COG", "co": ["BLOCKSIZE=128"]}),
        ("median", "out.png", {"window": (7, 9, 131, 100)}),
        (
            "gradient",
            "out.tif",
            {"co": ["BLOCKXSIZE=64", "BLOCKYSIZE=32", "COMPRESS=LZW"], "bands": [2]},
        ),
        ("blur", "out.tif", {"depth": 16, "co": ["BLOCKXSIZE=64", "BLOCKYSIZE=32"]}),
        ("sense --block 4", "out.tif", {}),
        ("edges", "out.tif", {}),
    ],
)
def test_pieces_join_in_any_layout_and_format(client, recipe, name, options):
    pixels = np.tile(scene(3), (1, 5, 4)) if recipe == "gradient" else scene(3)
    write("in.tif", pixels, mask=disc(pixels.shape[1:]))
    Path("alone").mkdir()
    halotile.run(recipe, "in.tif", f"alone/{name}", **options)
    summary = halotile.dask.run(recipe, "in.tif", name, client=client, piece=20, **options)
    assert (summary["plan"]["pieces"] > 1) == (recipe != "edges")
    assert_same(name, f"alone/{name}")


def test_pages_run_on_one_worker(client):
    tifffile.imwrite("in.tif", scene(5), metadata=None)
    summary = halotile.dask.run("blur --sigma 0", "in.tif", "out.tif", client=client, piece=20)
    assert (summary["pages"], summary["plan"]["pieces"]) == (5, 1)
    np.testing.assert_array_equal(tifffile.imread("out.tif"), scene(5))


@pytest.mark.parametrize(
    ("recipe", "name", "options"),
    [
        ("edges", "out.tif", {}),
        ("deblur --psf box:3 --weight 2 ! edges --min-length 40 ! blur", "out.tif", {"tile": 256}),
        ("edges", "out.png", {"window": (400, 300, 500, 400)}),
        ("edges", "out.geojson", {}),
        ("corners", "out.csv", {"window": (400, 300, 500, 400)}),
        ("edges ! corners", "out.csv", {}),
    ],
)
def test_edges_and_corners_are_spread_with_the_same_result(client, recipe, name, options):
    pixels = read(mosaic(SCENE, "whole.tif", "1100x800", "--bands", 4))
    write("in.tif", pixels, mask=disc((800, 1100), 520))
    Path("alone").mkdir()
    ours = halotile.dask.run(recipe, "in.tif", name, piece=512, **options)
    alone = halotile.run(recipe, "in.tif", f"alone/{name}", **options)
    assert ours["plan"]["pieces"] == 6 and not list(Path().glob(".*"))
    assert all(ours.get(count) == alone.get(count) != 0 for count in ("points", "lines"))
    if name.endswith((".tif", ".png")):
        assert_same(name, f"alone/{name}")
        assert (
            halotile.run(f"@{name}", "in.tif", "again.tif", dry_run=True)["steps"] == ours["steps"]
        )
    else:
        assert vectors(name) == vectors(f"alone/{name}")


def test_own_function_outlives_a_worker_and_its_error_reaches_the_client(client):
    def opening(tile):
        time.sleep(0.05)
        return ndimage.grey_opening(tile, (1, 7, 5)).astype("int32") << 23 | 1

    mosaic(CAMERA, "in.tif", "2100x1600")
    killer = Killer(client)
    summary = halotile.dask.apply(opening, "in.tif", "out.tif", halo=6, piece=512, progress=killer)
    assert killer.killed and summary["plan"]["pieces"] == 20
    np.testing.assert_array_equal(read("out.tif"), opening(read("in.tif")))
    with pytest.raises(ZeroDivisionError) as raised:
        halotile.dask.apply(
            lambda tile, place: tile // (1 // (place.row < 999)), "in.tif", "no.tif"
        )
    assert "In the tile of" in raised.value.__notes__[0] and not Path("no.tif").exists()


def test_a_cluster_with_no_worker_yet_is_given_work():
    options = {"dashboard_address": None, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as own,
    ):
        cluster.adapt(minimum=0, maximum=2, interval="100ms", wait_count=50)
        halotile.dask.run("blur", mosaic(CAMERA, "in.tif", 1024), "out.tif", client=own, piece=512)
    np.testing.assert_array_equal(read("out.tif"), halotile.blur(read("in.tif")))


@pytest.mark.skipif(halotile._core.count_gpus() > 0, reason="the workers' GPUs work")
def test_a_worker_whose_gpu_is_gone_goes_on_with_its_cpu(client, monkeypatch):
    choose = halotile.dask._use_one_kind
    monkeypatch.setattr(halotile.dask, "_use_one_kind", lambda terms, _: choose(terms, True))
    with pytest.warns(UserWarning, match="using the CPU"):
        halotile.dask.run("blur", mosaic(CAMERA, "in.tif", 1024), "out.tif", piece=512)
    np.testing.assert_array_equal(read("out.tif"), halotile.blur(read("in.tif")))


def test_stopped_job_goes_on_from_its_pieces_unless_the_input_has_changed(client):
    def stop(phase, share):
        if share > 0.5:
            raise KeyboardInterrupt

    def pieces():
        return {path: path.stat().st_mtime_ns for path in Path().glob(".out*-pieces/*.tif")}

    def split(progress):
        halotile.dask.run("blur", "in.tif", "out.tif", piece=512, progress=progress)

    mosaic(CAMERA, "in.tif", 2048)
    with pytest.raises(KeyboardInterrupt):
        split(stop)
    made, seen = pieces(), {}
    assert len(made) > 8
    assert not Path("out.tif").exists()
    split(lambda *_: seen.update(pieces()))
    assert len(seen) == 16
    assert made.items() <= seen.items()

    Path("out.tif").unlink()
    # A worker sees the change either as it opens its piece, or after it has read it.
    changed = "has changed since the job began|changed while it was being read"
    with pytest.raises(OSError, match=changed):
        split(lambda *_: os.utime("in.tif"))
    assert not Path("out.tif").exists()


def test_errors_of_workers_are_the_usual_ones(client):
    with pytest.raises(FileNotFoundError, match=r"no\.tif"):
        halotile.dask.run("blur", "no.tif", "out.tif")
    with pytest.raises(FileExistsError):
        halotile.dask.run("blur", CAMERA, write("out.tif", scene()))
    with pytest.raises(ValueError, match="did you mean blur"):
        halotile.dask.batch("blurr", CAMERA, "out")


@pytest.mark.parametrize("shared_survey", [False, True])
def test_batch_outlives_a_worker_and_equals_one_process(client, shared_survey):
    scenes(*[f"in/{i % 3}/{i}.tif" for i in range(40)])
    Path("in/bad.tif").write_text("no image")
    recipe, killer = "denoise --iterations 300", Killer(client)
    with pytest.warns(UserWarning, match="1 of 41 failed"):
        halotile.batch(recipe, "in", "alone", shared_survey=shared_survey)
    with pytest.warns(UserWarning, match="1 of 41 failed"):
        summary = halotile.dask.batch(
            recipe, "in", "out", shared_survey=shared_survey, progress=killer
        )
    assert killer.killed
    assert (summary["done"] + summary["skipped"], len(report())) == (40, 41)
    assert outputs() == outputs("alone")
    assert len(list(Path("out").glob("halotile-report*"))) == 1
    for name in outputs():
        assert_same(f"out/{name}", f"alone/{name}")


@pytest.mark.parametrize("recipe", ["denoise", "edges"])
def test_sheets_on_several_workers_join_without_a_seam(client, recipe):
    Path("in").mkdir()
    for i, (x, width) in enumerate([(0, 100), (100, 150), (250, 99)]):
        halotile.convolve(
            SCENE,
            f"in/{i}.tif",
            kernel=[[1]],
            window=(x, 0, width, 352),
            type="uint8",
            nodata="none",
        )
    halotile.dask.batch(recipe, "in", "out", mosaic=True)
    whole = halotile.run(recipe, read(SCENE)).reshape(-1, 352, 349)
    np.testing.assert_array_equal(
        np.concatenate([read(f"out/{i}.tif") for i in range(3)], 2), whole
    )


@pytest.mark.parametrize("piece", [512, 4096])
def test_workers_warnings_come_once_and_parts_of_files_are_found(client, piece):
    write("in.tif", np.tile(scene(1, "float64"), (1, 5, 1)) / 7)
    with pytest.warns(UserWarning, match="rounded or limited to float32") as caught:
        summary = halotile.dask.run("median", "GTIFF_DIR:1:in.tif", "out.tif", piece=piece)
    assert len(summary["warnings"]) == sum(w.category is UserWarning for w in caught) == 1


def test_cluster_reads_and_writes_buckets(client, store):
    client.wait_for_workers(1)
    settings = store.environment()
    client.run(lambda: os.environ.update(settings))
    landsat("in", bands=2)
    mosaic(SCENE, "big.tif", "1100x600", "--bands", 4)
    name = store.bucket("in", "big.tif")
    summary = halotile.dask.batch("blur", f"s3://{name}/in", f"s3://{name}/out", mask="clouds")
    whole = halotile.dask.run("blur", f"s3://{name}/big.tif", f"s3://{name}/x/b.tif", piece=512)
    assert (summary["done"], summary["copied"], whole["plan"]["pieces"]) == (4, 2, 6)
    assert summary["report"] == f"s3://{name}/out/halotile-report.jsonl"
    got = store.download(name, "got")
    assert len(report(got / "out")) == 4
    assert outputs(got / "out") == outputs("in")
    assert outputs(got / "x") == ["b.tif"]
    halotile.blur("big.tif", "local.tif")
    assert_same(got / "x/b.tif", "local.tif")
