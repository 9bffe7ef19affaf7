from tests.cluster.harness import CHECKOUT


def test_workers_in_other_processes_train_the_same_model_through_object_storage(installed, cluster, bucket, tmp_path):
    data, dev = (CHECKOUT / f"examples/{name}.jsonl" for name in ("train", "dev"))
    options = ("--template", "textbook", "--l2", "0.1", "--max-iterations", "4", "--shards", "3")
    installed.nerlib("train", data, "--dev", dev, "--output", tmp_path / "threads.nerlib", *options)
    remote = (bucket.upload(data, "data/train.jsonl"), "--dev", bucket.upload(dev, "data/dev.jsonl"))
    output = installed.nerlib(
        "train", *remote, "--output", f"{bucket.url}/out/m.nerlib", *options, *cluster.options, *bucket.options
    )
    assert "iteration 4" in output
    written = list(bucket.download("out", tmp_path / "out").rglob("*"))
    assert [path.name for path in written] == ["m.nerlib"]
    assert written[0].read_bytes() == (tmp_path / "threads.nerlib").read_bytes()
