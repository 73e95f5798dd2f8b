import shutil
import sys

import pytest

pytest.register_assert_rewrite("support", "faithful", "batches", "products")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)  # Some tests leave gigabytes.


@pytest.fixture(autouse=True)
def with_own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(autouse=True)
def without_instance_metadata(monkeypatch):
    """Without keys, GDAL would ask a cloud machine's metadata service for some."""
    monkeypatch.setenv("CPL_AWS_EC2_API_ROOT_URL", "file:///nonexistent")
    monkeypatch.setenv("CPL_AZURE_VM_API_ROOT_URL", "file:///nonexistent")
    monkeypatch.setenv("CPL_MACHINE_IS_GCE", "NO")


@pytest.fixture(autouse=True)
def with_classic_netcdf():
    """The format of netCDF4's latest file becomes the default of the library, and so GDAL's."""
    if netcdf := sys.modules.get("netCDF4"):
        netcdf.Dataset("none.nc", "w", diskless=True, format="NETCDF3_CLASSIC").close()


@pytest.fixture(scope="session")
def store_of_session(tmp_path_factory):
    from buckets import running_store

    with running_store(tmp_path_factory.mktemp("versions")) as store:
        yield store


@pytest.fixture
def store(store_of_session, tmp_path, monkeypatch):
    """The S3 server, with the environment that leads halotile to it."""
    (tmp_path / "tmp").mkdir()
    for name, value in {**store_of_session.environment(), "TMPDIR": tmp_path / "tmp"}.items():
        monkeypatch.setenv(name, str(value))
    store_of_session.fail(0)
    store_of_session.take_counts()
    return store_of_session
