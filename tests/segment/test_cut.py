import io
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import jieba
import jieba.posseg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nerlib
from nerlib.segment.cut import Token
from nerlib.segment.segmenter import Segmenter
from nerlib.text.codepoints import decode, decode_one, to_arrow

COMMON = "的了在是和一中不为有人上李明王小北京海大学生们也就都说这那个年月日"
RARE = "犇骉鑫淼臺灣國華學與丂丄鿕"  # Some are in no table of the HMM's, and some only among its emissions.
OTHERS = "aB0159.+#&_%- \t\r\n\0，。\u3000\u200b\u2028Ａ１γ😀𠮷䶮\u9fd6"
WORDS = ["北京", "北京大学", "大学生", "中华人民共和国", "研究生命", "C++", "AT&T", "B超", "γ射线", "1号店", "\r\n"]
PIECES = st.sampled_from([*COMMON * 2, *RARE, *OTHERS, *WORDS])


@pytest.fixture(scope="module")
def frequencies():
    return jieba.Tokenizer.gen_pfdict(jieba.dt.get_dict_file())


@pytest.fixture(scope="module")
def jieba_with(frequencies):
    """jieba's own tagger after it has loaded a user dictionary."""

    def load(user_dict=""):
        tagger = object.__new__(jieba.posseg.POSTokenizer)
        tagger.tokenizer, tagger.word_tag_tab = jieba.Tokenizer(), dict(jieba.posseg.dt.word_tag_tab)
        tagger.tokenizer.FREQ, tagger.tokenizer.total = dict(frequencies[0]), frequencies[1]
        tagger.tokenizer.initialized = True
        tagger.tokenizer.load_userdict(io.BytesIO(user_dict.encode()))
        return tagger

    return load


@pytest.fixture(scope="module")
def reference(jieba_with):
    return jieba_with()


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter()


def assert_same(texts, reference, user_dict=None):
    for text, tokens in zip(texts, nerlib.cut_batch(texts, user_dict=user_dict).to_pylist(), strict=True):
        assert [(token["text"], token["pos"]) for token in tokens] == [tuple(pair) for pair in reference.cut(text)]
        assert all(text[token["start"] : token["end"]] == token["text"] for token in tokens)


def test_tokens_count_code_points():
    assert nerlib.cut("😀李明在北京") == [
        Token(0, 1, "😀", "x"),
        Token(1, 3, "李明", "nr"),
        Token(3, 4, "在", "p"),
        Token(4, 6, "北京", "ns"),
    ]


@settings(max_examples=200)
@given(texts=st.lists(st.lists(PIECES, max_size=16).map("".join), max_size=4))
def test_equals_jieba(texts, reference):
    assert_same(texts, reference)


def test_equals_jieba_on_each_han_character_beside_a_digit(reference):
    assert_same([f"1{chr(code)}" for code in range(0x4E00, 0x9FD6)], reference)


def test_equals_jieba_where_no_allowed_state_can_be_reached(reference):
    rng = random.Random(0)
    narrow = sorted(character for character, states in jieba.posseg.char_state_tab_P.items() if len(states) <= 2)
    assert_same(["".join(rng.choices(narrow, k=rng.randint(2, 6))) for _ in range(1000)], reference)


@pytest.mark.parametrize("alphabet", ["的了在是和也就都", "的了在是和也就都鑫淼骉", "的了在是和也就都鑫淼骉犇"])
def test_equals_jieba_on_runs_of_several_blocks(alphabet, reference):
    rng = random.Random(1)
    for length in (15, 16, 17, 31, 32, 33, 100, 300):
        assert_same(["".join(rng.choices(alphabet, k=length))], reference)


def test_equals_jieba_on_every_genre(shared, reference):
    paths = sorted((shared / "data" / "silver").glob("*.parquet"))
    assert len(paths) == 10
    for path in paths:
        texts = next(pq.ParquetFile(path).iter_batches(2000, columns=["text"]))["text"].to_pylist()
        assert_same(random.Random(0).sample(texts, 15), reference)


def test_nothing_crosses_from_one_text_to_the_next(reference):
    assert_same(["北京", "大学", "", "\r", "\n", "a", "1", "李", "明", "中华人民共和", "国"], reference)


def test_user_dictionary_equals_jieba(tmp_path, jieba_with):
    rng = random.Random(2)
    lines = ["北京 0", "的 0", "了 0 zz", "大学 nz", "李明 9", "云 计算 5 n", "Red Hat", "5%的", "γ", "γ射线", "★ 9 n"]
    lines += ["a 7 letter", "丂 50000", "一一 3 m", "一一 0", "一一"]
    for _ in range(80):
        word = "".join(rng.choices(COMMON + "a1.犇", k=rng.randint(1, 4)))
        lines.append(word + rng.choice(["", "", " 0", " 3", " 900000"]) + rng.choice(["", " n", " mine"]))
    path = tmp_path / "words.txt"
    path.write_text("\n".join(lines), encoding="utf-8")
    pieces = [line.split()[0] for line in lines] + [*COMMON, *WORDS, "云 计算", "Red Hat", "，"]
    texts = ["".join(rng.choices(pieces, k=6)) for _ in range(300)]
    assert_same(texts, jieba_with("\n".join(lines)), path)


def test_a_changed_user_dictionary_is_read_again(tmp_path):
    path = tmp_path / "words.txt"
    for pos in ("nz", "brand"):
        path.write_text(f"在北京 99999 {pos}\n", encoding="utf-8")
        assert nerlib.cut("在北京", user_dict=path) == [Token(0, 3, "在北京", pos)]
    path.unlink()
    with pytest.raises(nerlib.NerlibError, match="No such file"):
        nerlib.cut("在北京", user_dict=path)


def test_user_words_have_a_longest_length():
    word = "云" * 255
    assert Segmenter([(word, 9, "n")]).segment(decode_one(word * 2)).bounds.tolist() == [0, 255, 510]
    with pytest.raises(nerlib.NerlibError, match="over 255 characters"):
        Segmenter([(word + "云", 9, "n")])


def test_empty_and_invalid_texts():
    assert nerlib.cut("") == []
    assert nerlib.cut_batch([]).to_pylist() == []
    assert nerlib.cut_batch(pa.array(["", None, " "])).to_pylist() == [
        [],
        None,
        [{"start": 0, "end": 1, "text": " ", "pos": "x"}],
    ]
    with pytest.raises(nerlib.NerlibError, match="lone surrogate"):
        nerlib.cut("李\ud800")


@pytest.mark.parametrize(("unit", "words"), [("上海", 100_000), ("a", 1), ("1", 1), ("犇骉鑫淼", None)])
def test_long_runs_take_little_memory(unit, words, segmenter):
    texts = decode_one(unit * (200_000 // len(unit)))
    segmenter.segment(decode_one(unit))
    tracemalloc.start()
    bounds = segmenter.segment(texts).bounds
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 8 * 200_000 < peak < 64 * 200_000
    assert bounds[-1] == 200_000
    assert words in (None, len(bounds) - 1)


def test_threads_share_a_segmenter():
    rng = random.Random(3)
    texts = ["".join(rng.choices(COMMON + RARE, k=2000)) for _ in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(nerlib.cut, texts)) == [nerlib.cut(text) for text in texts]


@given(texts=st.lists(st.lists(PIECES, max_size=10).map("".join), max_size=3))
def test_dictionary_columns(texts, segmenter, frequencies):
    def known(word):
        return frequencies[0].get(word) and "γ" not in word

    def describe(options):
        word = max(filter(known, options), key=len, default="")
        return len(word) > 1 and segmenter.pos_names.index(jieba.posseg.dt.word_tag_tab[word]) * 8 + min(len(word), 7)

    words = segmenter.segment(decode(to_arrow(texts)))
    places = [(text, at) for text in texts for at in range(len(text))]
    starting = [describe(text[at : end + 1] for end in range(at, len(text))) for text, at in places]
    ending = [describe(text[start : at + 1] for start in range(at)) for text, at in places]
    assert (words.longest_from.tolist(), words.longest_to.tolist()) == (starting, ending)
    tokens = ["".join(texts)[start:end] for start, end in zip(words.bounds, words.bounds[1:], strict=False)]
    assert words.entries.tolist() == segmenter.find(decode(to_arrow(tokens))).tolist()
    assert (words.entries >= 0).tolist() == [bool(known(token)) for token in tokens]


def test_every_entry_is_found(segmenter):
    assert segmenter.find(decode(segmenter.entries())).tolist() == list(range(segmenter.entry_count))
