"""Jobs on a real engine, whose workers are other processes that run the installed wheel."""

import gzip
import json
import signal

from tests.cluster.harness import finish, listening, read_documents, read_parts, wait_until


def test_the_output_equals_the_local_runs(installed, cluster, write_corpus, tmp_path):
    lines = write_corpus(tmp_path / "in" / "a.txt", 25_000).read_text("utf-8").splitlines()
    records = [json.dumps({"text": line, "number": number}) for number, line in enumerate(lines[:5000])]
    (tmp_path / "in" / "b.jsonl.gz").write_bytes(gzip.compress("\n".join([*records, "{broken"]).encode()))
    (tmp_path / "names.tsv").write_text("北京\tCAPITAL\n", "utf-8")
    command = ["tag", tmp_path / "in", "--tokens", "--scores", "--gazetteer", tmp_path / "names.tsv", "--output"]
    local, engine = tmp_path / "local", tmp_path / "engine"

    installed.nerlib(*command, local)
    installed.nerlib(*command, engine, *cluster.options, "--shared-disk")

    assert len(read_parts(local)) > 1
    assert read_parts(engine) == read_parts(local)
    assert (engine / "_manifest.json").read_bytes() == (local / "_manifest.json").read_bytes()
    assert [path.read_bytes().count(b"{broken") for path in (engine / "_rejects").iterdir()] == [1]
    assert (engine / "_SUCCESS").exists()


def test_nothing_is_lost_when_a_worker_is_killed(installed, cluster, write_corpus, tmp_path):
    command = ["tag", write_corpus(tmp_path / "a.txt", 400_000), "--output"]
    local, engine = tmp_path / "local", tmp_path / "engine"
    installed.nerlib(*command, local)
    command += [engine, *cluster.options, "--shared-disk"]

    with installed.start(*command) as job:
        wait_until(cluster.workers, job)
        (worker,) = cluster.workers()
        wait_until(lambda: any(engine.glob("part-*")), job)
        worker.kill()
        # Prism retries nothing, so the job fails, and the same command takes it up again.
        assert "The job failed on PrismRunner" in finish(job, 1)
    done = {path: path.stat().st_mtime_ns for path in engine.glob("part-*")}
    assert 0 < len(done) < len(read_parts(local))
    assert not (engine / "_SUCCESS").exists()

    installed.nerlib(*command)
    assert read_parts(engine) == read_parts(local)
    assert done == {path: path.stat().st_mtime_ns for path in done}
    assert (engine / "_SUCCESS").exists()


def test_a_watch_is_a_streaming_job_that_takes_each_file_once(installed, cluster, write_corpus, tmp_path):
    inbox, output = tmp_path / "in", tmp_path / "out"
    command = ["tag", inbox, "--output", output, "--watch", "--settle", 0.5, *cluster.options, "--shared-disk"]

    def wait_for_rows(count):
        wait_until(lambda: sum(map(len, read_parts(output).values())) >= count, job)

    write_corpus(inbox / "a.txt", 100)
    with installed.start(*command) as job:
        wait_for_rows(100)
        (worker,) = cluster.workers()
        write_corpus(inbox / "b.txt", 20)
        wait_for_rows(120)
        assert cluster.workers() == [worker]
        addresses = [*listening(job), *listening(cluster.server), *listening(cluster.pool)]
        assert {address.ip.removeprefix("::ffff:") for address in addresses} <= {"127.0.0.1", "::1"}
        job.send_signal(signal.SIGTERM)
        finish(job, 0)
    wait_until(lambda: not cluster.workers(), cluster.pool)

    write_corpus(inbox / "c.txt", 3)
    with installed.start(*command) as job:
        wait_for_rows(123)
        job.send_signal(signal.SIGTERM)
        finish(job, 0)
    installed.nerlib("tag", inbox, "--output", tmp_path / "local")
    assert read_documents(output) == read_documents(tmp_path / "local")


def test_a_workers_error_is_one_line(installed, cluster, write_corpus, tmp_path):
    blocked = tmp_path / "out" / "part-0000000-00000.parquet"
    blocked.mkdir(parents=True)
    command = ["tag", write_corpus(tmp_path / "a.txt", 10), "--output", blocked.parent]
    *before, line = installed.nerlib(*command, *cluster.options, "--shared-disk", status=1).splitlines()
    assert not any("directory" in each for each in before)
    assert line.startswith(f"Error: {blocked}: Is a directory")
    assert "while running" not in line
