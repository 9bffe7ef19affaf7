"""Real servers on loopback: Beam's Prism engine, Python workers running the installed wheel, and an S3 server."""

import os
import random
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import boto3
import pytest

from tests.cluster.harness import CHECKOUT, Cluster, Installation, free_port, uv

_HERE = Path(__file__).parent
_BEAM_MODULE = "github.com/apache/beam/sdks/v2"


@pytest.fixture(scope="session", autouse=True)
def _variables():
    """Cloud clients get dummy keys, and do not look for others in files or at a metadata address."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Each process would compile Beam again.
        for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_"))]:
            patch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_GCE_CHECK": "true",
        }.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--python", sys.executable, "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    """The wheel as a user installs it. `installed.nerlib(*arguments)` runs the command there."""
    return Installation.create(tmp_path_factory.mktemp("installed"), f"{wheel}[aws]")


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """The editable installation that runs these tests."""
    return Installation(Path(sys.prefix), tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="session")
def beam_programs():
    """The folder of `prism` and `container`, the boot loader of Beam's Python image, at the SDK's version."""
    folder = CHECKOUT / "build" / "cluster"
    packages = [f"{_BEAM_MODULE}/{path}@v{version('apache-beam')}" for path in ("go/cmd/prism", "python/container")]
    subprocess.run(["go", "install", *packages], env={**os.environ, "GOBIN": str(folder)}, check=True)
    return folder


@pytest.fixture(scope="session")
def start_cluster(beam_programs):
    @contextmanager
    def start(workers, *boot_loader, variables=()):
        job_port, pool_port = free_port(), free_port()
        prism = [beam_programs / "prism", f"--job_port={job_port}", "--serve_http=false"]
        worker_pool = ["python", _HERE / "worker_pool.py", pool_port, *boot_loader]
        options = [
            *("--runner", "PrismRunner", "--job_endpoint", f"127.0.0.1:{job_port}"),
            *("--environment_type", "EXTERNAL", "--environment_config", f"127.0.0.1:{pool_port}"),
        ]
        with (
            workers.serve(job_port, *prism) as server,
            workers.serve(pool_port, *worker_pool, variables=variables) as pool,
        ):
            yield Cluster(options, server, pool)

    return start


@pytest.fixture
def cluster(start_cluster, installed, s3_endpoint):
    """Add `*cluster.options` to a command to run it there, and `--shared-disk` if its paths are local."""
    # Without a boot loader, workers get no pipeline options.
    with start_cluster(installed, variables={"AWS_ENDPOINT_URL": s3_endpoint}) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def s3_endpoint(checkout):
    port = free_port()
    with checkout.serve(port, "moto_server", "--host", "127.0.0.1", "--port", port):
        yield f"http://127.0.0.1:{port}"


@dataclass(frozen=True)
class Bucket:
    url: str
    options: list[str]
    objects: object

    def upload(self, path, name):
        self.objects.upload_file(str(path), name)
        return f"{self.url}/{name}"

    def download(self, prefix, folder):
        for each in self.objects.objects.filter(Prefix=f"{prefix}/"):
            path = folder / each.key.removeprefix(f"{prefix}/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(each.get()["Body"].read())
        return folder


@pytest.fixture
def bucket(s3_endpoint):
    """An empty bucket. A command that names `bucket.url` needs `*bucket.options`."""
    objects = boto3.resource("s3", endpoint_url=s3_endpoint).create_bucket(Bucket=uuid.uuid4().hex)
    return Bucket(f"s3://{objects.name}", ["--s3_endpoint_url", s3_endpoint], objects)


@pytest.fixture(scope="session")
def write_corpus():
    """Write lines drawn from the example corpus. Each 10,000 are about a megabyte, which is the smallest part."""
    lines = (CHECKOUT / "examples" / "corpus.txt").read_text("utf-8").splitlines(keepends=True)

    def write(path, count):
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(random.Random(path.name).choices(lines, k=count)), "utf-8")
        return path

    return write


@pytest.fixture
def loopback_only(tmp_path):
    """Variables under which a command reaches only loopback. The test fails if it tried anything else."""
    log = tmp_path / "hosts.log"
    log.touch()
    yield {"PYTHONPATH": str(_HERE / "loopback_only"), "HOSTS_LOG": str(log)}
    assert set(log.read_text().split()) <= {"127.0.0.1", "::1", "localhost"}
