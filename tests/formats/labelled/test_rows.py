import gzip

import pytest

from nerlib.errors import NerlibError
from nerlib.formats.labelled import read_labelled

CLEAN = "北 B-LOC\n京 I-LOC\n, O\n好 O\n\n李 B-PER\n"
EXPECTED = ["[北京 LOC],好", "[李 PER]"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.strip().replace(" ", "\t").replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n"),
        CLEAN.replace(" ", "\u3000"),
        CLEAN.replace(" ", ","),
        CLEAN.replace(" ", ", "),
        CLEAN.replace(" ", ";"),
        CLEAN.replace(" ", " a,b "),
        CLEAN.replace("B-", "B_").replace("I-", "I_"),
        CLEAN.replace("B-", "I-"),
        CLEAN.replace("I-", "E-").replace("B-PER", "S-PER"),
        CLEAN.replace("I-", "L-").replace("B-PER", "U-PER"),
        CLEAN.replace("李", "\ufeff李"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        "-DOCSTART- -X- -X- O\n\n" + CLEAN,
        "-DOCSTART- O\n\n" + CLEAN,
        "# comment\n# text = 北京,好\n" + CLEAN,
        "word tag\n" + CLEAN,
        'word,label\n北,B-LOC\n京,I-LOC\n",",O\n"好","O"\n,\n李,B-PER\n',
        "1\t北\tB-LOC\t-\t-\n2\t京\tI-LOC\t-\t-\n3\t,\tO\t-\t-\n4\t好\tO\t-\t-\n\n1\t李\tB-PER\t-\t-\n",
        "北,B,ns,B-LOC\n京,E,ns,I-LOC\n,,S,x,O\n好,S,a,O\n\n李,S,nr,B-PER\n",
        "B-LOC 北\nI-LOC 京\nO ,\nO 好\n\nB-PER 李\n",
    ],
)
def test_layouts(read, shown, content):
    assert shown(read(content)) == EXPECTED


def test_compressed_and_in_a_named_encoding(tmp_path, shown):
    (tmp_path / "a.gz").write_bytes(gzip.compress(CLEAN.encode("gbk")))
    assert shown(read_labelled(tmp_path / "a.gz", encoding="gbk")) == EXPECTED


def test_bare_tags(read, shown):
    dataset = read("甲\tB\r\n\r\n乙\tO\r\n")
    assert shown(dataset) == ["[甲 ENTITY]", "乙"]
    assert dataset.rows.tags.to_pylist() == ["B", "O"]


@pytest.mark.parametrize("token", [" ", "\u3000", "#", '"', ";"])
@pytest.mark.parametrize("separator", [" ", "\t", "\u3000", ","])
def test_awkward_tokens_are_kept(read, shown, token, separator):
    rows = [f"{each}{separator}O" for each in ("甲", token, "乙")]
    assert shown(read("# a comment\n" + "\n".join([*rows, "", *rows]))) == [f"甲{token}乙"] * 2


def test_single_rows(read, shown):
    assert shown(read("3\t美國\tB-LOC\t-\t-")) == ["[美國 LOC]"]
    assert [column.to_pylist() for column in read("海,B,nr,O").rows.columns] == [["海"], ["B"], ["nr"]]


def test_named_columns(read, shown):
    content = "x 北 B-LOC B-GPE\nx 京 I-LOC I-GPE\n"
    assert shown(read(content, token_column=1, label_column=-2)) == ["[北京 LOC]"]
    assert shown(read(content, token_column=1)) == ["[北京 GPE]"]
    with pytest.raises(NerlibError, match="no column 4"):
        read(content, label_column=4)
    with pytest.raises(NerlibError, match="both token and label"):
        read(content, token_column=3, label_column=-1)


def test_spaces_only_between_alphabetic_words(read, shown):
    assert shown(read("San B-LOC\nJosé I-LOC\ny O\na O\n, O\n你好 O\nok O\n\nend O")) == [
        "[San José LOC] y a,你好ok",
        "end",
    ]
    assert shown(read("I B-ORG\nB I-ORG\nM I-ORG\n好 O")) == ["[IBM ORG]好"]
    assert shown(read("New York\tB-LOC\nis\tO\nbig\tO")) == ["[New York LOC] is big"]


def test_a_file_without_blank_lines_is_cut_outside_entities(read, shown):
    dataset = read("头痛 B-SIGNS\n。 O\n” O\n无 O\n痛 B-SIGNS\n！ I-SIGNS\n感 I-SIGNS\n。 O\n好 O\n")
    assert shown(dataset) == ["[头痛 SIGNS]。”", "无[痛！感 SIGNS]。", "好"]
    assert dataset.rows.bounds.tolist() == [0, 3, 8, 9]
    assert shown(read("Go O\nnow O\n. O\nStop O\n")) == ["Go now.", "Stop"]
    assert shown(read("好 O\n。 O\n好 O\n\n好 O\n")) == ["好。好", "好"]


def test_plain_labels(read):
    dataset = read("# note\nthe DT\n# #\ncat NN\nsat ?\n", rename={"NN": "N"})
    assert dataset.plain and not len(dataset.entities.starts)
    assert dataset.rows.tags.to_pylist() == ["DT", "#", "N", "?"]
    assert dataset.labelled_spans()[1] == ("#", "DT", "N")


def test_unknown_and_suspicious_tags(read, shown):
    dataset = read("北 B-LOC\n京 I-LOC\n很 ?\n大 BLOC\n\n啊 ?\n李 I-PER\n")
    assert shown(dataset) == ["[北京 LOC]很大", "啊[李 PER]"]
    assert (dataset.unknown.starts.tolist(), dataset.unknown.ends.tolist()) == ([2, 4], [4, 5])
    assert dataset.notes == (
        "suspicious tag 'BLOC', taken as unknown: 1, first on line 4",
        "suspicious entities that lack their first or last tag: 1, first on line 7",
    )


def test_iob1_is_not_suspicious(read, shown):
    dataset = read("中 I-LOC\n美 B-LOC\n好 O\n")
    assert (shown(dataset), dataset.notes) == (["[中 LOC][美 LOC]好"], ())


def test_rename(read, shown):
    assert shown(read(CLEAN, rename={"LOC": "PER"})) == ["[北京 PER],好", "[李 PER]"]
    assert read(CLEAN, rename={"LOC": "O"}).types == ("PER",)


def test_take_moves_rows_with_their_texts(read, shown):
    taken = read(CLEAN.replace("好 O", "好 ?")).take([1, 0, 1])
    assert shown(taken) == [EXPECTED[1], EXPECTED[0], EXPECTED[1]]
    assert taken.rows.bounds.tolist() == [0, 1, 5, 6]
    assert taken.rows.starts.tolist() == list(range(6))
    assert taken.rows.columns[0].to_pylist() == list("李北京,好李")
    assert taken.unknown.starts.tolist() == [4]
    assert len(taken.take([])) == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("北 ns B-LOC\n京 I-LOC\n", "data, line 2: 2 columns, but line 1 has 3"),
        ("", "no labels found"),
        ("今天下雨。\n明天放晴。\n", "no labels found"),
        ("word tag\n", "only comments or a header"),
        ("今天 下雨\n明天 也许 放晴\n后天 还 要 下雨\n", "--segmented"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(NerlibError, match=message):
        read(content)


def test_segmented_text(read, shown):
    expected = ["[红星 WORD][工厂 WORD][1/2 WORD]", "[好 WORD]"]
    assert shown(read("红星  工厂\u30001/2 \r\n\r\n好", segmented=True)) == expected
    assert shown(read("20200101-01-001-001/m  [红星/nz 工厂/n]nt 1/2/m\n好/a\n")) == expected
    assert shown(read("[/w //w\n")) == ["[[ WORD][/ WORD]"]


@pytest.mark.parametrize(
    ("name", "sentences", "entities"),
    [
        ("news/test.bio.gz", 4636, 7707),
        ("resume/dev.bmes.gz", 463, 1497),
        ("weibo/dev.conll.gz", 270, 389),
        ("spanish/esp.testa.gz", 1915, 4352),
        ("cluener/train.json.gz", 10748, 23969),
        ("wiki/traditional-dev.jsonl.gz", 500, 810),
        ("pku/segmented-test.txt.gz", 1944, 104372),
        ("pku/199801-tagged.txt.gz", 19484, 1121447),
        ("silver", 676410, 758298),
    ],
)
def test_public_corpora(shared, name, sentences, entities):
    dataset = read_labelled(shared / "data" / name, segmented="segmented" in name)
    assert (len(dataset), len(dataset.entities.starts)) == (sentences, entities)


def test_raw_text_is_said_to_have_no_labels(tmp_path):
    (tmp_path / "raw.txt").write_text("李明在北京。\n今天下雨。\n他买了 3 本书。\n", encoding="utf-8")
    with pytest.raises(NerlibError, match="no labels found"):
        read_labelled(tmp_path / "raw.txt")


@pytest.mark.parametrize(
    "text",
    [
        "李 明 在\tB-PER I-PER O\n王 芳 去 了\tB-PER I-PER O O\n",
        "text_a\tlabel\n李\x02明\tPER-B\x02PER-I\n好\x02的\tO\x02O\n",
        "李/B-PER 明/I-PER 在/O\n",
        "中共中央/nt 总书记/o 李明/nr 说/o\n",
        '{"tokens": ["李", "明"], "ner_tags": [1, 2]}\n',
    ],
)
def test_a_sentence_with_its_tags_on_one_line_is_refused(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    with pytest.raises(NerlibError, match="on each line"):
        read_labelled(tmp_path / "a.txt")
