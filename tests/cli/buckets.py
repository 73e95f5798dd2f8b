"""Buckets on an S3 server of the tests' own, with dummy keys."""

import contextlib
import json
import os
import subprocess
import urllib.request
import uuid
from pathlib import Path

import boto3
import botocore.config
import pytest
from support import ROOT

SECRET = "dummy-secret-for-tests"
TOKEN = "dummy-token-for-tests"


class Store:
    def __init__(self, ports, versions):
        self.ports, self.versions = ports, versions
        self.client = boto3.client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{ports[0]}",
            region_name="us-east-1",
            aws_access_key_id="dummy",
            aws_secret_access_key=SECRET,
            config=botocore.config.Config(proxies={}),
        )

    def environment(self):
        """Every store's address is this server, and nothing looks for an instance's metadata."""
        host = f"127.0.0.1:{self.ports[1]}"
        return {
            **{"AWS_S3_ENDPOINT": host, "AWS_HTTPS": "NO", "AWS_VIRTUAL_HOSTING": "FALSE"},
            **{"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": SECRET},
            **{"AWS_SESSION_TOKEN": TOKEN, "AWS_EC2_METADATA_DISABLED": "true"},
            **{"CPL_AWS_EC2_API_ROOT_URL": f"http://{host}", "CPL_MACHINE_IS_GCE": "NO"},
            **{"CPL_GS_ENDPOINT": f"http://{host}/", "GS_ACCESS_KEY_ID": "dummy"},
            **{"GS_SECRET_ACCESS_KEY": SECRET, "no_proxy": "127.0.0.1"},
            "GDAL_HTTP_RETRY_DELAY": "0.01",
        }

    def control(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return json.load(opener.open(f"http://127.0.0.1:{self.ports[0]}/{path}"))

    def fail(self, share, only=""):
        self.control(f"_faults?share={share}&only={only}")

    def take_counts(self):
        return self.control("_stats?reset")

    def bucket(self, *paths):
        """Makes a bucket with those local files and folders in it."""
        name = f"b{uuid.uuid4().hex[:12]}"
        self.client.create_bucket(Bucket=name)
        for path in map(Path, paths):
            for file in [path] if path.is_file() else filter(Path.is_file, path.rglob("*")):
                self.put(name, str(file), file.read_bytes())
        return name

    def put(self, bucket, key, data):
        self.client.put_object(Bucket=bucket, Key=key, Body=data)

    def keys(self, bucket):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=bucket)
        return sorted(entry["Key"] for page in pages for entry in page.get("Contents", []))

    def download(self, bucket, folder):
        for key in self.keys(bucket):
            Path(folder, key).parent.mkdir(parents=True, exist_ok=True)
            body = self.client.get_object(Bucket=bucket, Key=key)["Body"]
            Path(folder, key).write_bytes(body.read())
        return Path(folder)

    def versions_of(self, bucket):
        """Each object that halotile made visible, in order: its key and a file with its bytes."""
        for folder in sorted(self.versions.iterdir(), key=lambda path: int(path.name)):
            for file in filter(Path.is_file, (folder / bucket).rglob("*")):
                yield str(file.relative_to(folder / bucket)), file


@contextlib.contextmanager
def running_store(versions):
    python = ROOT / "build/venv/bin/python"
    if not python.exists():
        pytest.skip("scripts/test installs the S3 server")
    command = [python, Path(__file__).with_name("s3_server.py"), versions]
    environment = {**os.environ, "AWS_EC2_METADATA_DISABLED": "true"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    ) as server:
        yield Store([int(port) for port in server.stdout.readline().split()], versions)
