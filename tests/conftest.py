import shutil

import pytest

pytest.register_assert_rewrite("support", "faithful", "batches")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)  # Some tests leave gigabytes.


@pytest.fixture(autouse=True)
def with_own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
