import shutil

import pytest

pytest.register_assert_rewrite("support", "faithful")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)  # Some tests leave gigabytes.
