"""What can be checked of Dataflow offline: the job's graph, and the package that its workers install."""

import re
import shlex
import zipfile
from pathlib import Path

import pytest

from tests.cluster.harness import Installation, read_documents, uv

_DATAFLOW = [
    *("--runner", "DataflowRunner", "--project", "example", "--region", "europe-west1"),
    *("--temp_location", "gs://example/temp", "--no_auth", "--dry_run"),
]


@pytest.fixture(scope="module")
def with_gcp(wheel, tmp_path_factory):
    return Installation.create(tmp_path_factory.mktemp("gcp"), f"{wheel}[aws,gcp]")


@pytest.fixture
def corpus(write_corpus, tmp_path):
    return write_corpus(tmp_path / "a.txt", 100)


@pytest.fixture
def dry_run(bucket, corpus, loopback_only):
    """Build the job for Dataflow, with its files on the local S3 server, and give the wheel that it would stage."""

    def run(installation, *options):
        command = ["tag", bucket.upload(corpus, "in/a.txt"), "--output", f"{bucket.url}/dry", *bucket.options]
        printed = installation.nerlib(*command, *options, *_DATAFLOW, variables=loopback_only)
        assert "graph was built" in printed
        assert "WARNING" not in printed
        return Path(re.search(r"Workers would install (.*\.whl)", printed)[1])

    return run


def code_and_data(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if ".dist-info/" not in name}


def test_the_package_is_staged_from_a_checkout_and_from_a_pip_install(dry_run, checkout, with_gcp, wheel):
    assert code_and_data(dry_run(with_gcp)) == code_and_data(wheel)
    assert code_and_data(dry_run(checkout, "--watch")).keys() >= code_and_data(wheel).keys()


def test_the_staged_package_runs_in_a_clean_environment(
    dry_run, with_gcp, installed, start_cluster, beam_programs, bucket, corpus, tmp_path
):
    """As on Dataflow, Beam's boot loader fetches the package from the engine, installs it and starts the worker."""
    clean = Installation.create(tmp_path, dry_run(with_gcp), "pip")
    # What the package requires stays installed, since Prism would not wait for pip to fetch it.
    uv("pip", "uninstall", "--python", clean.prefix, "nerlib")
    boot = tmp_path / "boot"
    loader = shlex.join([str(beam_programs / "container"), f"--semi_persist_dir={tmp_path}"])
    boot.write_text(f'#!/bin/sh\nRUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1 exec {loader} "$@"\n')
    boot.chmod(0o700)
    (tmp_path / "names.tsv").write_text("北京\tCAPITAL\n", "utf-8")
    tag = ["tag", "--gazetteer", tmp_path / "names.tsv", *bucket.options]

    with start_cluster(clean, boot) as cluster:
        installed.nerlib(*tag, f"{bucket.url}/in", "--output", f"{bucket.url}/out", *cluster.options)
    installed.nerlib(*tag, corpus, "--output", tmp_path / "local")

    output = bucket.download("out", tmp_path / "copy")
    assert read_documents(output) == read_documents(tmp_path / "local")
    assert [path.name.endswith("names.tsv") for path in (output / "_staged").iterdir()] == [True]


@pytest.mark.parametrize(
    ("given", "output", "what"),
    [("a.txt", "gs://example/out", "a.txt: the input"), ("gs://example/in", "out", "out: the output folder")],
)
def test_a_local_path_is_refused_at_once(with_gcp, loopback_only, given, output, what):
    printed = with_gcp.nerlib("tag", given, "--output", output, *_DATAFLOW, status=1, variables=loopback_only)
    assert f"{what} is on this machine" in printed
    assert printed.count("\n") == 1
