import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from pipeline.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public corpora are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run `nerlib` in this process. An exception that would print a traceback fails the test."""

    def run(*arguments, stdin=None):
        return CliRunner().invoke(main, [str(each) for each in arguments], input=stdin, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def invent():
    """Make up labelled records. `marked` says which of their types PER, LOC and DRUG are labelled."""

    def records(count, seed=0, marked=("PER", "LOC", "DRUG")):
        choose = random.Random(seed).choice
        makers = {
            "PER": lambda: choose("王李张刘陈") + choose("明芳伟静磊") + choose(["", "华", "军"]),
            "LOC": lambda: choose(["北京", "上海", "南京", "成都", "杭州", "武汉"]),
            "DRUG": lambda: choose("阿布氯甲") + choose("莫洛雷硝") + choose(["西林", "他定", "沙星"]),
        }
        patterns = [
            "PER|在|LOC|服用了|DRUG|。",
            "昨天|PER|去了|LOC|。",
            "医生给|PER|开了|DRUG|。",
            "LOC|的药店有|DRUG|。",
        ]
        made = []
        for _ in range(count):
            text, entities = "", []
            for piece in choose(patterns).split("|"):
                word = makers[piece]() if piece in makers else piece
                if piece in marked:
                    entities.append({"start": len(text), "end": len(text + word), "type": piece})
                text += word
            made.append({"text": text, "entities": entities})
        return made

    return records


@pytest.fixture
def write_records(tmp_path):
    def write(name, records):
        (tmp_path / name).write_text("".join(json.dumps(each) + "\n" for each in records))
        return tmp_path / name

    return write
