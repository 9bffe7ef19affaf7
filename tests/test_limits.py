"""Input far past a limit of docs/limits.md is turned away by a process that has too little memory to take it.

The tests beside each module try the values just past a limit.
"""

import itertools
import json
import os
import string
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).parents[1]
HEAP, ADDRESSES = 1 << 30, 4 << 30
CAP = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({HEAP}, {HEAP}))
resource.setrlimit(resource.RLIMIT_AS, ({ADDRESSES}, {ADDRESSES}))
"""
# Runs the command on each line of its input, with the file after any `<` as that command's input.
# An exception that would print a traceback is reported as such.
COMMANDS = """
import gc, json, os, sys
from click.testing import CliRunner
from pipeline.cli import main
for line in sys.stdin:
    command, _, given = json.loads(line).partition(" < ")
    with open(given or os.devnull, "rb") as file:
        result = CliRunner().invoke(main, command.split(), input=file)
    crash = None if isinstance(result.exception, SystemExit | None) else repr(result.exception)
    print(json.dumps([crash, result.exit_code, result.stderr]), flush=True)
    del result
    gc.collect()  # What an exception still holds would count against the next command.
"""
# Otherwise libraries reserve memory that they never use, and more of it on a machine with more cores.
FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
ENVIRONMENT = os.environ | FRUGAL | {"PYTHONPATH": str(ROOT)}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce these resource limits")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cli):
    """The child's working folder, with small sound files, two models, and a file larger than its heap."""
    folder = tmp_path_factory.mktemp("limits")
    (folder / "plain.template").write_text("U:%x[0,0]\nB\n")
    (folder / "pairs.template").write_text("U:%x[0,0]\nB1:%x[0,0]\n")
    (folder / "small.data").write_text("".join(f"a label{number}\n" for number in range(100)))
    with (folder / "huge").open("wb") as file:
        file.write("李明\n上海".encode())
        file.seek(HEAP, os.SEEK_CUR)  # Zeros, which take no room on disk.
        file.write("\n王芳\n".encode())
    for name in ("plain", "pairs"):
        files = (folder / f"{name}.template", folder / "small.data", folder / f"{name}.model")
        assert cli("crf_learn", "-m", 1, *files).exit_code == 0
    return folder


@contextmanager
def start_child(folder):
    """Gives a function that runs `nerlib` under the cap, and returns its status and standard error."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CAP + COMMANDS], cwd=folder, env=ENVIRONMENT, **pipes) as child:

        def run(command):
            print(json.dumps(command), file=child.stdin, flush=True)
            crash, status, errors = json.loads(child.stdout.readline())
            assert crash is None
            return status, errors

        yield run


@pytest.fixture(scope="module")
def capped(folder):
    """One child for all the refusals, since starting one takes longer than they do."""
    with start_child(folder) as run:
        yield run


def lines(pattern, count):
    return "".join(pattern.format(number) + "\n" for number in range(count))


def parts_of_speech():
    tags = map("".join, itertools.product(string.ascii_lowercase, repeat=3))
    return "".join(f"词{tag} 3 {tag}\n" for tag in tags)


def assert_refused(result, message):
    status, errors = result
    assert status == 1
    assert message in errors
    assert errors.count("\n") == 1
    assert len(errors) < 1000


REFUSALS = {
    "word": ("show 李明 --user-dict given", lambda: "词" * 2_000_000, "at most 255 characters"),
    "name": ("show 李明 --gazetteer given", lambda: "词" * 2_000_000 + "\tORG", "255 characters"),
    "header": ("tag given --format csv --output out", lambda: "text" + ",field" * 1_000_000, "over 64 KB"),
    "parts of speech": ("show 李明 --user-dict given", parts_of_speech, "parts of speech"),
    "labels": ("train given --output model", lambda: lines("a label{}\n", 50_000), "limit is 2,000"),
    "types": (
        "train given --output model",
        lambda: lines('{{"text": "李明", "entities": [[0, 2, "T{}"]]}}', 20_000),
        "limit is 2,000",
    ),
    "training memory": (
        "crf_learn -p 1 pairs.template given model",
        lambda: "".join(f"word{number} label{number % 100}\n" for number in range(100_000)),
        "and there are 4.0 GB",
    ),
    "columns to train on": ("train given --output model", lambda: "a " * 2_000_000, "limit is 1,024"),
    "columns to label": ("crf_test -m plain.model given", lambda: "a " * 2_000_000, "limit is 1,024"),
    "templates": ("crf_learn given small.data model", lambda: lines("U{}:%x[0,0]", 200_000), "1 to 1,000"),
    "labelling memory": ("crf_test -m pairs.model given", lambda: "a\n" * 300_000, "limit of 8 GB"),
    "labellings": ("crf_test -m plain.model -n 10000 given", lambda: "a\n" * 100_000, "ask for 1 to 5,368"),
    "memory itself": ("crf_test -m plain.model -n 10000 given", lambda: "a\n" * 50_000, "out of memory"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_limit_is_refused_in_one_line(capped, folder, name):
    command, content, message = REFUSALS[name]
    (folder / "given").write_text(content(), encoding="utf-8")
    assert_refused(capped(command), message)
    assert not (folder / "model").exists()


@pytest.mark.parametrize(
    "command",
    [
        "inspect huge",
        "show 李明 --model huge",
        "tag small.data --output out --model huge",
        "show 李明 --user-dict huge",
        "show 李明 --gazetteer huge",
        "train small.data --output model --template huge",
        "train huge --output model",
        "crf_test -m plain.model huge",
    ],
)
def test_a_file_larger_than_memory_is_named(capped, command):
    assert_refused(capped(command), "huge: ")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show --encoding utf-8 < huge", "a line of over 64,000,000 characters"),
        ("train small.data --output model --swaps 100000000", "the limit is 100"),
        ("tag small.data --output out --workers 100000", "up to 4,096"),
    ],
)
def test_a_line_or_an_option_that_would_exhaust_memory_is_refused(capped, command, message):
    assert_refused(capped(command), message)


def test_a_call_with_too_many_characters_is_refused():
    code = CAP + "import nerlib; nerlib.load().tag_batch(['好' * 1000] * 600_000)"
    errors = subprocess.run([sys.executable, "-c", code], env=ENVIRONMENT, capture_output=True, text=True).stderr
    assert "NerlibError: 600,000,000 characters in one call" in errors.splitlines()[-1]


def test_a_record_larger_than_memory_is_rejected_and_its_neighbours_tagged(folder):
    with start_child(folder) as run:
        status, errors = run("tag huge --output neighbours --workers 1 --encoding utf-8 --max-rejects 50%")
    assert status == 0, errors
    assert pq.read_table(folder / "neighbours")["text"].to_pylist() == ["李明", "王芳"]
    (rejects,) = (folder / "neighbours/_rejects").iterdir()
    assert "over the size limit" in json.loads(rejects.read_bytes())["reason"]


def test_fields_past_the_limit_go_to_extra(folder):
    fields = {f"field{number}": number for number in range(20_000)}
    (folder / "wide.jsonl").write_text(json.dumps({"text": "李明", **fields}))
    with start_child(folder) as run:
        status, errors = run("tag wide.jsonl --output wide --workers 1")
    assert status == 0, errors
    (row,) = pq.read_table(folder / "wide").to_pylist()
    columns = {name: value for name, value in row.items() if name in fields}
    assert len(columns) == 499  # and `text`
    assert columns | json.loads(row["extra"]) == fields
