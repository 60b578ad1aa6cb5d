"""A SeaweedFS server with one bucket, as an object store that speaks S3."""

import json
import os
import shutil
import socket
from pathlib import Path

import pytest
from pyarrow.fs import S3FileSystem
from spark import wait_until

KEY, SECRET, BUCKET = "AKIDOFTHETESTS", "a-secret-that-no-message-may-show", "data"
INSTALLED = Path(__file__).parent.parent / "target/seaweedfs/bin"
PORTS = [
    f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
]


def program():
    found = shutil.which("weed", path=f"{INSTALLED}:{os.environ['PATH']}")
    return found or pytest.skip("needs SeaweedFS")


def free_ports():
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in PORTS]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


def server(folder, address, ports):
    """The command that runs it. It serves S3 on the first of the ports."""
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {
        "name": "tests",
        "credentials": credentials,
        "actions": ["Admin", "Read", "Write", "List"],
    }
    folder.mkdir()
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    return [
        *(
            program(),
            "server",
            "-s3",
            f"-ip={address}",
            f"-dir={folder}",
            f"-s3.config={folder}/s3.json",
        ),
        *(f"-{name}={port}" for name, port in zip(PORTS, ports, strict=True)),
        *(f"-{part}.localSocket={folder}/{part}.sock" for part in ("s3", "filer")),
        *(
            "-s3.port.iceberg=0",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=100",
        ),
    ]


def environment(address, port):
    return {
        "AWS_ENDPOINT_URL": f"http://{address}:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
    }


def client(endpoint):
    """Arrow's own, which makes the bucket. It fails until the server is up."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    files = S3FileSystem(
        access_key=KEY,
        secret_key=SECRET,
        region="us-east-1",
        endpoint_override=endpoint,
        allow_bucket_creation=True,
    )
    files.create_dir(BUCKET)
    with files.open_output_stream(f"{BUCKET}/ready") as file:
        file.write(b"yes")
    return files


def wait_for_client(endpoint):
    def attempt():
        try:
            return client(endpoint)
        except OSError:
            return None

    return wait_until(attempt)
