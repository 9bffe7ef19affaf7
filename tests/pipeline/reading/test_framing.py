import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.reading import framing
from pipeline.reading.chunks import Piece, read_chunks
from pipeline.reading.layout import ReadOptions
from pipeline.reading.parsing import parse
from pipeline.reading.sources import find_sources

# In GB18030 the second bytes of 乗, 乚, 乛, 亄 and 亇 are \, [, ], { and }.
TEXTS = st.lists(st.text(list('甲乗乚乛亄亇😀上a ,"\\[]{}:\n'), max_size=8).map("文{}".format), min_size=1, max_size=8)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-be"])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The offset and the text, or the fault, of each record; the file is read a few bytes at a time."""
    folder = tmp_path_factory.mktemp("framing")

    def run(name, content, encoding="utf-8", cuts=(), **options):
        (folder / name).write_bytes(content.encode(encoding))
        (source,) = find_sources([str(folder / name)], None)
        options, found = ReadOptions(encoding=encoding, **options), []
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            for chunk in read_chunks(Piece(source, start, end), options, size=5):
                _, _, texts, faults = parse([chunk], options)
                for place, offset in enumerate(chunk.offsets):
                    found.append((offset, faults[place].partition(":")[0] if place in faults else texts[place].as_py()))
        return found

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(framing, "_OVERLAP", 4)
        yield run


@given(TEXTS, ENCODINGS, st.sampled_from(["\n", "\r\n", "\r"]), st.sets(st.integers(1, 30)))
def test_ranges_give_each_line_once_with_its_byte_offset(read, texts, encoding, newline, cuts):
    lines = [text.replace("\n", "") for text in texts]
    content = newline.join(lines)
    cuts = [4 * cut for cut in sorted(cuts) if 4 * cut < len(content.encode(encoding))]
    offsets = [len("".join(line + newline for line in lines[:count]).encode(encoding)) for count in range(len(lines))]
    assert read("a.txt", content, encoding, cuts) == list(zip(offsets, lines, strict=True))


@given(TEXTS, ENCODINGS, st.sampled_from([None, 2]))
def test_json_arrays(read, texts, encoding, indent):
    content = json.dumps([{"text": text, "more": [{"a": text}]} for text in texts], ensure_ascii=False, indent=indent)
    assert read("a.json", content, encoding) == list(enumerate(texts))


@given(TEXTS, ENCODINGS, st.sampled_from(",;"))
def test_csv_agrees_with_pythons_writer(read, texts, encoding, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("n", "text", "m"), *((text, text, "") for text in texts)])
    assert read("a.csv", file.getvalue(), encoding) == list(enumerate(texts))


@given(ENCODINGS, st.sampled_from(["\n", "\r\n"]))
def test_paragraphs_and_whole_files(read, encoding, newline):
    content = "\n甲甲甲\n 乙\n\u3000\n\n丙\n"
    written = content.replace("\n", newline)
    assert [text for _, text in read("a.txt", written, encoding, document="paragraph")] == ["甲甲甲\n 乙", "丙"]
    assert [text for _, text in read("a.txt", written, encoding, document="file")] == [content]


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("a.csv", 'n,text\n1,甲\n2,"坏\n3,"乙"\n', "a quote that does not close"),
        ("a.csv", 'n,text\n1,甲\n2,"坏\n3,乙\n', "a quote that does not close"),
        ("a.csv", "n,text\n1,甲\n2,坏,坏\n,\n3,乙,\n", "wrong number of columns"),
        ("a.tsv", 'n\ttext\n"1\t甲\n2\n3"\t乙\n', "wrong number of columns"),
        ("a.json", '[{"text": "甲"},\n{"text": "坏},\n{"text": "乙"}]', "broken JSON"),
        ("a.json", '[{"text": "甲"}, {"text": "坏", {"text": "乙"}]', "broken JSON"),
        ("a.json", '[{"text": "甲"}, {"text": "坏"}}, {"text": "乙"}]', "broken JSON"),
        ("a.json", '{\n "text": "甲"\n}\n7\n{\n "text": "乙"\n}', "not a JSON object"),
        ("a.jsonl", '{"text": "甲"}\n{"text": "\\ud800"}\n{"text": "乙"}', "no text"),
    ],
)
def test_a_bad_record_leaves_its_neighbours(read, name, content, fault):
    assert [text for _, text in read(name, content)] == ["甲", fault, "乙"]


def test_json_lines_that_were_joined_with_their_boms(read):
    assert [text for _, text in read("a.jsonl", '\ufeff{"text": "甲"}\n\ufeff{"text": "乙"}\n')] == ["甲", "乙"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "九月的帖子,,\n,,\n# 导出,今天,\n\nn,text,m\n1,甲,\n"),
        ("a.csv", '"九月\n的帖子";""\n"";""\n"n";"text"\n"1";"甲"\n'),
        ("a.tsv", '"n"\t"text"\n"1"\t"甲"\n'),
        ("a.tsv", "n,text\n1,甲\n"),
    ],
)
def test_tables_as_spreadsheets_and_r_save_them(read, name, content):
    assert read(name, content) == [(0, "甲")]


@given(st.sets(st.integers(1, 9)))
def test_no_range_takes_a_title_or_the_header_for_a_record(read, cuts):
    found = read("a.tsv", "Posts\nof September\nn\ttext\n1\ta\n2\tb\n3\tc\n", cuts=[4 * cut for cut in sorted(cuts)])
    assert found == [(26, "a"), (30, "b"), (34, "c")]


def test_excels_separator_line_and_a_header_in_capitals(read):
    assert read("a.csv", "sep=;\r\nN;Text\r\n1,5;甲\r\n") == [(0, "甲")]


@pytest.mark.parametrize("size", [201, 205, 5000])
@pytest.mark.parametrize(
    ("name", "template", "options"),
    [
        ("a.txt", "甲\n%s\n乙", {}),
        ("a.txt", "甲\n\nx\n%s\n\n乙", {"document": "paragraph"}),
        ("a.csv", 'text\n甲\n"%s"\n乙', {}),
        ("a.json", '[{"text": "甲"}, {"text": "%s,]"}, {"text": "乙"}]', {}),
    ],
)
def test_a_record_over_the_limit_is_passed_over(read, monkeypatch, size, name, template, options):
    monkeypatch.setattr(framing, "RECORD_LIMIT", 200)
    monkeypatch.setattr(framing, "KEPT_BYTES", 40)
    content = template % ("x" * size)
    last = content.encode().index("乙".encode()) if name == "a.txt" else 2
    found = read(name, content, **options)
    assert [text for _, text in found] == ["甲", "over the size limit", "乙"]
    assert found[-1][0] == last
