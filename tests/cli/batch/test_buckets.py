"""Inputs and outputs in object storage."""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from batches import batch, counts, outputs, report, scenes
from blob_server import running_container
from buckets import SECRET, TOKEN
from products import LANDSAT, landsat, noisy, placed, safe_manifest, sentinel, true_bands
from support import PROGRAM, call, halotile, read, refusal, scene, write

COPY = "blur --sigma 0"


def leftovers():
    return [path for path in Path("tmp").rglob("*") if path.is_file()]


@pytest.mark.parametrize("prefix", ["s3://", "/vsis3/", "gs://"])
def test_job_goes_from_bucket_to_bucket_with_its_sidecars(store, prefix):
    write("in.png", scene(3), driver="PNG")
    name = store.bucket("in.png", "in.png.aux.xml")
    store.put(name, "out/a b.png.ovr", b"stale")
    summary = halotile("median", f"{prefix}{name}/in.png", f"{prefix}{name}/out/a b.png")
    assert summary["output"] == f"{prefix}{name}/out/a b.png"
    halotile("median", "in.png", "local.png")
    got = store.download(name, "got")
    assert outputs("got/out") == ["a b.png", "a b.png.aux.xml"]
    np.testing.assert_array_equal(read(got / "out/a b.png"), read("local.png"))
    assert "32616" in (got / "out/a b.png.aux.xml").read_text()
    assert leftovers() == []


def test_object_is_replaced_only_when_asked_and_never_if_it_is_the_input(store):
    scenes("in.tif")
    name = store.bucket("in.tif")
    source, result = f"s3://{name}/in.tif", f"s3://{name}/out.tif"
    halotile("median", source, result)
    assert "exists already" in refusal(1, "blur", source, result)
    assert "is the input" in refusal(2, "blur", source, f"/vsis3/{name}/in.tif", "--overwrite")
    assert "is an input" in refusal(2, "batch", "blur", f"s3://{name}", "--to", f"s3://{name}/")
    halotile("blur", source, result, "--overwrite")
    assert halotile("run", f"@{result}", "in.tif", "again.tif")["recipe"].startswith("blur")


def test_errors_name_their_cause_and_no_credential(store):
    scenes("in.tif")
    name = store.bucket()
    store.put(name, "bad.tif", Path("in.tif").read_bytes()[:9000])
    messages = {
        "no such object": refusal(1, "blur", f"s3://{name}/in.tif", "out.tif"),
        "bucket does not exist": refusal(1, "blur", "in.tif", "s3://no-such-bucket/out.tif"),
        f"s3://{name}/bad.tif": refusal(1, "blur", f"s3://{name}/bad.tif", "out.tif"),
        "it is empty": refusal(1, "batch", "blur", f"s3://{name}/none/", "--to", "out"),
    }
    store.fail(1)
    messages["bad.tif: cannot be"] = refusal(1, "blur", f"s3://{name}/bad.tif", "out.tif")
    for cause, message in messages.items():
        assert cause in message
        assert not any(word in message for word in (SECRET, TOKEN, "_cached"))


def test_sidecar_that_cannot_be_fetched_fails_the_job(store):
    write("in.png", scene(), driver="PNG")
    name = store.bucket("in.png", "in.png.aux.xml")
    store.fail(1, only="/in.png.aux.xml")
    assert "in.png.aux.xml" in refusal(1, "blur", f"s3://{name}/in.png", "out.tif")


def test_large_scene_is_fetched_once_in_long_ranges_and_a_window_only_in_part(store):
    write("in.tif", noisy(np.tile(true_bands(512)[:1], (1, 7, 7))), "TILED=YES", "COMPRESS=LZW")
    size, name = Path("in.tif").stat().st_size, store.bucket("in.tif")
    recipe = "denoise --weight 300 --iterations 1"
    halotile("run", recipe, f"s3://{name}/in.tif", f"s3://{name}/out.tif", "--co", "COMPRESS=NONE")
    stats = store.take_counts()
    assert size <= stats[f"fetched {name}"] < 1.02 * size
    assert stats["longest"] >= 4 << 20
    assert stats["requests"] < 50
    halotile("run", recipe, "in.tif", "local.tif")
    ((_, version),) = store.versions_of(name)  # It went up in several parts.
    np.testing.assert_array_equal(read(version), read("local.tif"))
    halotile("blur", f"s3://{name}/in.tif", "part.tif", "--window", "900,900,100,100")
    assert store.take_counts()[f"fetched {name}"] < size / 10


def test_batch_skips_replaces_and_shards_as_on_a_disk(store):
    scenes("in/a.tif", "in/b.tif", "in/deep/c.tif", "in/deep/d.png")
    source, target = store.bucket("in"), store.bucket()
    words = [COPY, f"s3://{source}/in", "--to", f"s3://{target}/out"]
    assert counts(*words, "--dry-run") == (4, 0, 0)
    assert store.keys(target) == []
    assert counts(*words, "--shard", "1/2") == (2, 0, 0)
    assert counts(*words) == (2, 2, 0)
    assert len(report(store.download(target, "got") / "out")) == 4

    write("new.tif", 255 - scene())
    store.put(source, "in/a.tif", Path("new.tif").read_bytes())
    store.put(target, "out/b.tif", b"the user's own")
    assert counts(*words, status=1) == (1, 2, 1)
    assert counts(*words, "--overwrite") == (1, 3, 0)
    assert counts("median", *words[1:]) == (4, 0, 0)
    time.sleep(2)  # An object's time has whole seconds.
    counts("median", *words[1:])
    store.take_counts()
    assert counts("median", *words[1:]) == (0, 4, 0)
    assert store.take_counts().get(f"fetched {source}", 0) == 0
    for key in store.keys(target):
        if "ledger" in key:
            store.client.delete_object(Bucket=target, Key=key)
    assert counts("median", *words[1:]) == (0, 4, 0)
    assert leftovers() == []

    batch(COPY, f"s3://{source}/in/**/?.tif", "--to", "local", "--exclude", "b.*")
    assert outputs("local") == ["a.tif", "deep/c.tif"]
    np.testing.assert_array_equal(read("local/a.tif"), 255 - scene())


def test_listing_of_several_pages_is_whole_although_pages_fail(store):
    name = store.bucket()
    for number in range(1100):
        store.put(name, f"in/{number:04}.txt", b"")
    store.fail(0.3, only="marker")
    for _ in range(6):
        summary = batch(COPY, f"s3://{name}/in/", "--to", "out", "--copy", "1099.*", "--dry-run")
        assert (summary["done"], summary["ignored"]) == (1, 1099)


def test_product_with_a_manifest_is_read_once_and_never_read_back(store):
    sentinel("in/S2A.SAFE")
    source, target = store.bucket("in"), store.bucket()
    batch("denoise --method dct", f"s3://{source}/in", "--to", f"s3://{target}", "--mask", "clouds")
    assert store.take_counts().get(f"fetched {target}", 0) == 0
    product = store.download(target, "got") / "S2A.SAFE"
    assert (product / "manifest.safe").read_bytes() == safe_manifest(product)


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"])
def test_arrays_go_through_a_bucket(store, name):
    Path("in").mkdir()
    dataset = xr.Dataset({key: (("t", "y", "x"), scene(2, "float32")) for key in ("u", "v")})
    (dataset.to_zarr if name.endswith("zarr") else dataset.to_netcdf)(f"in/{name}")
    bucket = store.bucket("in")
    words = [f"s3://{bucket}/in", "--to", f"s3://{bucket}/out", "--variable", "u"]
    assert counts("median", *words) == (1, 0, 0)
    assert counts("median", *words) == (0, 1, 0)
    assert counts(COPY, *words) == (1, 0, 0)
    result = store.download(bucket, "got") / "out" / name
    xr.testing.assert_equal(
        xr.load_dataset(result, engine="zarr" if "zarr" in name else None), dataset
    )


def test_mosaic_joins_sheets_in_a_bucket(store):
    Path("in").mkdir()
    write("whole.tif", scene())
    write("in/a.tif", scene()[:, :, :70])
    write("in/b.tif", scene()[:, :, 70:], edit=placed(70))
    name = store.bucket("in")
    batch("edges", f"s3://{name}/in", "--to", f"s3://{name}/out", "--mosaic")
    halotile("edges", "whole.tif", "expected.tif")
    got = store.download(name, "got")
    assert outputs("got/out") == ["a.tif", "b.tif"]
    joined = np.concatenate([read(got / "out/a.tif"), read(got / "out/b.tif")], axis=2)
    np.testing.assert_array_equal(joined, read("expected.tif"))


def test_batch_goes_through_azure_and_a_large_blob_appears_whole(monkeypatch):
    scenes("in/a.tif", "in/deep/b c.png")
    write("in/large.tif", noisy(np.tile(true_bands(512)[:1], (1, 4, 4))))
    batch(COPY, "in", "--to", "local")
    assert Path("local/large.tif").stat().st_size > 4 << 20  # More than GDAL sends at once.
    with running_container() as container:
        monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", container.connection)
        container.blobs.update({str(path): path.read_bytes() for path in Path("in").rglob("*.*")})
        words = ["az://box/in", "--to", "az://box/out"]
        assert counts("median", *words) == (3, 0, 0)
        container.versions.clear()
        assert counts(COPY, *words) == (3, 0, 0)
        assert counts(COPY, *words) == (0, 3, 0)
    images = [entry for entry in container.versions if entry[0].endswith((".tif", ".png"))]
    assert len(images) == 3
    for name, data in images:
        Path("got").write_bytes(data)
        np.testing.assert_array_equal(read("got"), read(name.replace("out", "local", 1)))


def test_archive_survives_kills_and_a_failing_server(store):
    """HALOTILE_SCENES=200 gives the figures of docs/buckets.md, which `pytest -s` shows."""
    count = int(os.environ.get("HALOTILE_SCENES", "12"))
    side = 512 if count > 12 else 128
    for number in range(count):
        name = LANDSAT.replace("001070", f"{number:06}")
        landsat(f"in/{number // 50}/{name}", name, bands=3, side=side, seed=number)
    batch("denoise", "in", "--to", "local")
    source, target = store.bucket("in"), store.bucket()
    words = ["batch", "denoise", f"s3://{source}/in", "--to", f"s3://{target}"]

    store.fail(0.05)
    for kill in range(1, 6):
        with subprocess.Popen([PROGRAM, *words], stderr=subprocess.DEVNULL) as process:
            while len(store.keys(target)) < kill * count * 5 // 7 and process.poll() is None:
                time.sleep(0.02)
            process.kill()
    done = call(*words, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["skipped"] > 0
    stats = store.take_counts()

    assert outputs(store.download(target, "got")) == outputs("local")
    for key, version in store.versions_of(target):
        assert not any(word.encode() in version.read_bytes() for word in (SECRET, TOKEN))
        if "_SR_B" in key:
            np.testing.assert_array_equal(read(version), read(f"local/{key}"))
        elif not key.endswith(".jsonl"):
            assert version.read_bytes() == Path("local", key).read_bytes()
    assert leftovers() == []
    size = sum(path.stat().st_size for path in Path("in").rglob("*.*"))
    assert stats["faults"] > 0
    print(
        f"{size} bytes of inputs;",
        {k.replace(source, "in").replace(target, "out"): v for k, v in stats.items()},
    )
