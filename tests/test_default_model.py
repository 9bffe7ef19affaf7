import pytest

import nerlib
from nerlib.models import DEFAULT_MODEL
from nerlib.models.cleaning import Mender, cap_repeats, strip_markup
from nerlib.models.corpus import WEIBO, make_sentences
from nerlib.models.sentences import Name, Sentence, dataset_to_sentences, sentences_to_dataset


def sentence(text, **types):
    """The keywords give the type of each name in the text."""
    return Sentence(
        text, sorted(Name(text.index(name), text.index(name) + len(name), kind) for name, kind in types.items())
    )


def test_markup_is_cut_out():
    labelled = sentence('<p title="上海">李明在北京</p>好', 上海="LOC", 北京="LOC")
    assert strip_markup([labelled]) == [sentence("李明在北京", 北京="LOC"), sentence("好")]


def test_repeats_are_capped():
    boilerplate = [sentence(f"央视网消息{number}", 央视网="ORG") for number in range(400)]
    fresh = sentence("央视网采访李明", 央视网="ORG", 李明="PER")
    assert list(cap_repeats([*boilerplate[:1] * 5, *boilerplate, fresh])) == [*boilerplate[:300], fresh]


def test_systematic_errors_are_mended():
    gold = [sentence("他爱看京剧"), sentence("中方表示同意", 中="LOC")]
    usual = [sentence(f"Google发布了第{number}版", Google="ORG") for number in range(3)]
    wrong = [
        sentence("京剧和中方", 京="LOC", 中="LOC"),
        sentence("在京东商城买书", 京东商城="LOC"),
        sentence("他加入Google了"),
    ]
    assert list(Mender(usual + wrong, gold, {"京东商城"}).mend(wrong)) == [
        sentence("京剧和中方", 中="LOC"),
        sentence("在京东商城买书", 京东商城="ORG"),
        sentence("他加入Google了", Google="ORG"),
    ]


def test_made_sentences_keep_their_names():
    names = {
        "LOC": ["北京", "上海", "天津", "重庆"],
        "ORG": ["华为", "腾讯", "百度", "小米"],
        "PER": ["李明", "王芳", "张伟", "李娜"],
    }
    gold = [sentence(f"说到{name}了", **{name: kind}) for kind in names for name in names[kind]]
    made = list(make_sentences(gold, 5))
    assert len(made) == 15
    assert all(text[start:end] in names[kind] for text, own in made for start, end, kind in own)
    assert dataset_to_sentences(sentences_to_dataset(made, "made")) == made


def test_emoji_are_not_names():
    assert [entity.text for entity in nerlib.load().tag("今天好开心😂😂😂🎉🎉和李明一起☀☀☀")] == ["今天", "李明"]


def test_common_words_hold_no_names():
    assert nerlib.load().tag("他爱看京剧和奥运") == []


def test_the_file_is_small():
    assert DEFAULT_MODEL.stat().st_size < 30_000_000


@pytest.mark.parametrize(
    ("data", "rename", "least"),
    [
        ("news/dev.bio.gz", {}, 0.94),
        ("wiki/simplified-dev.jsonl.gz", {}, 0.76),
        ("wiki/traditional-dev.jsonl.gz", {}, 0.71),
        ("weibo/dev.conll.gz", WEIBO, 0.6),
    ],
)
def test_accuracy_has_not_fallen(shared, data, rename, least):
    assert nerlib.evaluate(shared / "data" / data, rename=rename).f1 >= least
