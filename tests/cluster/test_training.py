from tests.cluster.harness import CHECKOUT

DATA, DEV = (CHECKOUT / f"examples/{name}.jsonl" for name in ("train", "dev"))
OPTIONS = ("--template", "textbook", "--l2", "0.1", "--max-iterations", "4", "--shards", "3")


def on_threads(installed, folder):
    installed.nerlib("train", DATA, "--dev", DEV, "--output", folder / "threads.nerlib", *OPTIONS)
    return (folder / "threads.nerlib").read_bytes()


def test_workers_in_other_processes_train_the_same_model(installed, cluster, tmp_path):
    model = tmp_path / "out/m.nerlib"
    printed = installed.nerlib(
        "train", DATA, "--dev", DEV, "--output", model, *OPTIONS, *cluster.options, "--shared-disk"
    )
    assert "iteration 4" in printed
    assert list(model.parent.iterdir()) == [model]
    assert model.read_bytes() == on_threads(installed, tmp_path)


def test_data_work_folder_and_model_on_s3(installed, bucket, loopback_only, tmp_path):
    data = (bucket.upload(DATA, "data/train.jsonl"), "--dev", bucket.upload(DEV, "data/dev.jsonl"))
    beam = ("--output", f"{bucket.url}/out/m.nerlib", "--runner", "DirectRunner", *bucket.options)
    installed.nerlib("train", *data, *OPTIONS, *beam, variables=loopback_only)
    (model,) = bucket.download("out", tmp_path / "out").rglob("*")
    assert model.read_bytes() == on_threads(installed, tmp_path)
