import ast
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerlib
from nerlib import Entity, NerlibError

ROOT = Path(__file__).parents[1]
SENTENCE = "李明于2024年3月5日在北京加入了中国科学院。"
FRAGMENTS = [
    "李明",
    "北京",
    "臺灣",
    "3.5亿元",
    "12%",
    "马克\n思",
    "\r\n",
    " ",
    "\u3000",
    "。",
    "<b>",
    "a@b.cn",
    "http://a.cn/2022年",
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=12).map("".join)


@pytest.fixture(scope="module")
def tagger():
    return nerlib.load()


def found(tagger, text):
    return [(entity.text, entity.type) for entity in tagger.tag(text)]


def with_gazetteer(tmp_path, lines, **options):
    (tmp_path / "names.tsv").write_text("\n".join(lines), encoding="utf-8")
    return nerlib.load(gazetteer=tmp_path / "names.tsv", **options)


def test_offsets_count_code_points(tagger):
    assert tagger.tag("😀李明在北京") == [Entity(1, 3, "PER", "李明"), Entity(4, 6, "LOC", "北京")]
    assert tagger.tag("𠮷田在东京")[-1] == Entity(3, 5, "LOC", "东京")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SENTENCE, [("李明", "PER"), ("2024年3月5日", "DATE"), ("北京", "LOC"), ("中国科学院", "ORG")]),
        (
            "下午3点半涨了１２．５％，达到20万美元",
            [("下午3点半", "TIME"), ("１２．５％", "PERCENT"), ("20万美元", "MONEY")],
        ),
        ("。   ", []),
        ("张伟 李娜", [("张伟", "PER"), ("李娜", "PER")]),
        ("张伟\n李娜", [("张伟", "PER"), ("李娜", "PER")]),
        ("我们今天学习马克\n思的著作", [("今天", "DATE"), ("马克\n思", "PER")]),
        ("他在五一广场等人", [("五一广场", "LOC")]),
        ("见 https://example.com/2022/09/25/a%20b", []),
        ('<td width="100%" title="北京">上海</td>', [("上海", "LOC")]),
        ("li.ming@example.com", []),
    ],
)
def test_entities(tagger, text, expected):
    assert found(tagger, text) == expected


def test_traditional_and_full_width_text_is_read_as_simplified_and_returned_as_written(tagger):
    expected = [(start, end, kind) for start, end, kind, _ in tagger.tag("他在台湾ABC公司工作")]
    entities = tagger.tag("他在臺灣ＡＢＣ公司工作")
    assert [entity[:3] for entity in entities] == expected
    assert entities[0].text.startswith("臺灣")


def test_empty_and_missing_texts(tagger):
    assert tagger.tag("") == tagger.tag("   ") == []
    assert tagger.tag_batch(["", None, "  ", float("nan")]).to_pylist() == [[], None, [], None]
    assert tagger.annotate([], tokens=True, scores=True).num_rows == 0
    assert tagger.annotate([None, ""], tokens=True, scores=True).to_pydict() == {
        "entities": [None, []],
        "tokens": [None, []],
        "confidence": [None, 1],
    }


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a\ud800"], "lone surrogate"),
        ("北京", "put it in a list"),
        ([1], "string"),
        (pa.array([1]), "int64"),
        ({"a": "北京"}, "got dict"),
        (None, "got NoneType"),
        (["好" * 10**6] * 501, "the limit is 500,000,000"),
    ],
)
def test_what_is_not_text_is_refused(tagger, texts, message):
    with pytest.raises(NerlibError, match=message):
        tagger.tag_batch(texts)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_arrow_input(tagger, kind):
    texts = ["上海", SENTENCE, None, "北京"]
    assert tagger.tag_batch(pa.array(texts, kind)[1:]) == tagger.tag_batch(texts[1:])
    assert tagger.tag_batch(pa.chunked_array([texts[:1], texts[1:]], kind)) == tagger.tag_batch(texts)


@given(st.lists(TEXTS, max_size=4))
def test_invariants_on_any_text(tagger, texts):
    for text, row in zip(texts, tagger.annotate(texts, tokens=True, scores=True).to_pylist(), strict=True):
        assert "".join(token["text"] for token in row["tokens"]) == text
        assert all(text[each["start"] : each["end"]] == each["text"] != "" for each in row["tokens"] + row["entities"])
        assert all(each["text"] == each["text"].strip() and 0 <= each["score"] <= 1 for each in row["entities"])
        edges = [edge for each in row["entities"] for edge in (each["start"], each["end"])]
        assert edges == sorted(edges)
        assert 0 < row["confidence"] <= 1
        assert [Entity(*list(each.values())[:4]) for each in row["entities"]] == tagger.tag(text)


def test_one_text_and_a_batch_agree_under_every_option(tmp_path):
    lines = (ROOT / "examples/corpus.txt").read_text(encoding="utf-8").splitlines() + FRAGMENTS
    for options in ({}, {"match_anywhere": True}, {"types": "MINE, DATE, LOC"}):
        tagger = with_gazetteer(tmp_path, ["公司\tMINE", "京\tMINE", "2024年\tMINE"], **options)
        batch = [[Entity(**each) for each in row] for row in tagger.tag_batch(lines).to_pylist()]
        assert list(map(tagger.tag, lines)) == batch
        assert {"MINE", "DATE", "LOC"} <= {entity.type for row in batch for entity in row}


def test_a_long_document_has_no_cap(tagger):
    assert tagger.tag("好。" * 600_000 + "李明在北京")[-2:] == [
        Entity(1_200_000, 1_200_002, "PER", "李明"),
        Entity(1_200_003, 1_200_005, "LOC", "北京"),
    ]


@pytest.mark.parametrize("text", ["犇骉鑫淼" * 50_000, "上海" * 500_000, "a" * 10**6, "1" * 10**6], ids=range(4))
def test_long_runs_are_tiled(tagger, text):
    tokens = tagger.annotate([text], tokens=True, scores=True)["tokens"].values
    assert "".join(tokens.field("text").to_pylist()) == text


def test_a_document_is_tagged_alike_alone_in_a_batch_and_on_threads(tagger):
    lines = (ROOT / "examples/corpus.txt").read_text(encoding="utf-8").splitlines()
    texts = lines * 20 + ["".join(lines) * 30, "上海市长江大桥" * 5000] + lines

    def annotate(batch):
        return tagger.annotate(batch, tokens=True, scores=True)

    with ThreadPoolExecutor(8) as pool:
        assert pa.concat_batches(list(pool.map(annotate, ([text] for text in texts)))) == annotate(texts)


def test_tokens_are_those_of_the_folded_text_in_the_original_characters(tagger):
    tokens = tagger.annotate(["他們在臺灣學習"], tokens=True)["tokens"][0].as_py()
    assert [(token["start"], token["pos"]) for token in tokens] == [
        (token.start, token.pos) for token in nerlib.cut("他们在台湾学习")
    ]
    assert tokens[0]["text"] == "他們"


def test_types_choose_among_the_entities():
    assert found(nerlib.load(types=["LOC", "DATE"]), SENTENCE + "20万美元") == [
        ("2024年3月5日", "DATE"),
        ("北京", "LOC"),
    ]
    with pytest.raises(NerlibError, match=r"no type PERSON; choose from .*PER"):
        nerlib.load(types=["PERSON"])


def test_a_users_model_gives_numeric_types_only_when_asked(tmp_path):
    own = nerlib.train(ROOT / "examples/train.jsonl", tmp_path / "own.nerlib")
    assert "DATE" not in own.types + tuple(kind for _, kind in found(own, SENTENCE))
    assert found(nerlib.load(tmp_path / "own.nerlib", types=["DATE"]), "涨了3%的2024年3月") == [("2024年3月", "DATE")]


def test_gazetteer_names_match_whole_and_win(tmp_path):
    names = ["*ST海润", "约翰·史密斯", "Red Hat中国", "刘䶮", "北京", "2024年", "Yahoo!奇摩"]
    tagger = with_gazetteer(tmp_path, [f"{name}\tMINE" for name in names])
    assert found(tagger, "，".join(names)) == [(name, "MINE") for name in names]
    assert found(tagger, "約翰·史密斯来了") == [("約翰·史密斯", "MINE")]
    assert tagger.annotate(["北京"], scores=True)["entities"][0][0]["score"].as_py() == 1


def test_gazetteer_names_match_on_word_boundaries_by_default(tmp_path):
    lines = ["国美\tSHOP", "南京大学\tSHOP"]
    tagger = with_gazetteer(tmp_path, lines, types=["SHOP"])
    assert [found(tagger, text) for text in ("中国美术馆", "国美发布财报", "南京路")] == [[], [("国美", "SHOP")], []]
    assert ("国美", "SHOP") in found(with_gazetteer(tmp_path, lines, match_anywhere=True), "中国美术馆")


def test_a_user_dictionary_applies_in_either_script_and_survives_pickling(tmp_path):
    (tmp_path / "words.txt").write_text("雲原生數據庫 100 term\n", encoding="utf-8")
    tagger = pickle.loads(pickle.dumps(nerlib.load(user_dict=tmp_path / "words.txt", types=["PER"])))
    row = tagger.annotate(["李明在北京用云原生数据库"], tokens=True).to_pylist()[0]
    assert (row["tokens"][-1]["text"], row["tokens"][-1]["pos"]) == ("云原生数据库", "term")
    assert [entity["text"] for entity in row["entities"]] == ["李明"]


def test_the_library_imports_neither_beam_nor_the_pipeline():
    for path in (ROOT / "nerlib").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        modules = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
        modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        forbidden = {"apache_beam", "pipeline"} | (set() if "neural" in path.parts else {"torch", "transformers"})
        assert not forbidden & {module.split(".")[0] for module in modules}, path
