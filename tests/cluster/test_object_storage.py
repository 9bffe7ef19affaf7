import pytest

from nerlib.errors import NerlibError
from nerlib.models import DEFAULT_MODEL
from pipeline import files
from pipeline.runners import Runner
from tests.cluster.harness import read_documents


def test_input_model_and_output_on_s3(installed, bucket, write_corpus, loopback_only, tmp_path):
    def nerlib(*arguments):
        return installed.nerlib(*arguments, *bucket.options, variables=loopback_only)

    corpus = write_corpus(tmp_path / "in" / "a.txt", 15_000)
    bucket.upload(corpus, "in/a.txt")
    output = f"{bucket.url}/it's [out]"
    command = ["tag", f"{bucket.url}/in", "--model", bucket.upload(DEFAULT_MODEL, "model.nerlib"), "--output", output]
    nerlib(*command)
    bucket.upload(write_corpus(tmp_path / "in" / "b.txt", 100), "in/b.txt")
    nerlib(*command)

    nerlib("tag", tmp_path / "in", "--output", tmp_path / "local")
    assert read_documents(bucket.download("it's [out]", tmp_path / "copy")) == read_documents(tmp_path / "local")
    assert nerlib("query", output, "--format", "csv") == nerlib("query", tmp_path / "local", "--format", "csv")
    nerlib("report", output, "--output", f"{bucket.url}/pages/report.html")
    assert "<b>15,100</b>" in (bucket.download("pages", tmp_path) / "report.html").read_text("utf-8")


def test_a_failed_upload_leaves_nothing(bucket):
    Runner(beam_arguments=bucket.options)
    path = f"{bucket.url}/[a]/b.gz"
    with files.write_atomically(path) as file:
        file.write(b"whole")
    with pytest.raises(KeyboardInterrupt), files.write_atomically(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [file.path for file in files.list_files(f"{bucket.url}/[a]")] == [path]
    with files.local_copy(path) as copy:
        assert copy.read_bytes() == b"whole"


@pytest.mark.parametrize("path", ["{}/missing", "s3://no-such-bucket/a"])
def test_errors_are_one_line_with_the_path(bucket, path):
    Runner(beam_arguments=bucket.options)
    path = path.format(bucket.url)
    with pytest.raises(NerlibError, match=f"^{path}: [^\n]+$"):
        files.read_bytes(path)


def test_downloads_share_a_connection_pool_but_not_their_position(bucket):
    Runner(beam_arguments=bucket.options)
    for name in "ab":
        bucket.objects.put_object(Key=name, Body=name.encode() * 9)
    with files.open_file(f"{bucket.url}/a") as first, files.open_file(f"{bucket.url}/b") as second:
        assert [file.raw.read(3) for file in (first, second, first)] == [b"aaa", b"bbb", b"aaa"]
        assert first.raw._downloader._client.client is second.raw._downloader._client.client
