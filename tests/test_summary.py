from nerlib.formats.labelled import to_datasets
from nerlib.summary import summarise


def test_summary():
    train = [
        {"text": "李明 在北京", "entities": [[0, 3, "PER"], [4, 6, "LOC"]]},
        {"text": "上海\x1b[2J", "entities": [[0, 2, "loc"]], "unknown": [[2, 6]]},
        {"text": "好", "entities": []},
    ]
    dev = [{"text": "好", "entities": []}, {"text": "联合国", "entities": [[0, 3, "ORG"]]}]
    assert summarise(to_datasets(train), to_datasets(dev)).split("\n") == [
        "Train the records: 3 sentences, 13 characters",
        "  entities: LOC 1, PER 1, loc 1",
        "  characters whose label is unknown: 4",
        "  spans trimmed of white space: 1",
        "Dev the records: 2 sentences, 4 characters",
        "  entities: ORG 1",
        "Suspicious labels, which --rename can merge: LOC and loc",
        "Labels in dev but not in train: ORG",
        "Dev sentences that are also in train: 1 of 2",
        "Examples:",
        "  [李明 PER] 在[北京 LOC]",
        "  [上海 loc]\\x1b[2J",
    ]


def test_an_example_of_a_long_text_is_cut_around_its_entity():
    record = {"text": "啊" * 500 + "北京" + "啊" * 500, "entities": [[500, 502, "LOC"]]}
    assert summarise(to_datasets([record])).endswith(f"  …{'啊' * 30}[北京 LOC]{'啊' * 28}…")


def test_a_character_that_does_not_show_is_spelt_out_in_a_suspicious_label():
    record = {"text": "北京上海", "entities": [[0, 2, "LOC"], [2, 4, "LOC\u200b"]]}
    assert "can merge: LOC and 'LOC\\u200b'" in summarise(to_datasets([record]))
