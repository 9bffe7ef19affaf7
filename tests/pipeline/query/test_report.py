from html.parser import HTMLParser

import pytest


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), {}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")

    def handle_data(self, data):
        self.texts.setdefault(self.tags[-1] if self.tags else None, []).append(data)


@pytest.fixture
def report(cli, tmp_path):
    def run(folder):
        result = cli("report", folder, "--output", tmp_path / "report.html")
        assert result.exit_code == 0, result.output
        return Page(tmp_path / "report.html")

    return run


def test_counts_charts_and_highlights(report, make_output, documents):
    page = report(make_output(*documents))
    assert page.texts["b"] == ["3", "13", "4", "3", "67%"]
    assert page.texts["bdi"] == ["LOC", "PER", "李明", "北京", "上海"]
    assert page.texts["mark"] == ["李明", "北京", "上海", "北京"]
    assert not any("not finished" in text for text in page.texts["p"])


def test_corpus_text_stays_text(report, make_output):
    markup = "\"'><script>alert(1)</script><img src=x onerror=f()>$folder&amp;"
    page = report(make_output([markup, (markup, markup), markup], name="<u>"))
    assert page.texts["mark"] == [markup]
    assert not {"script", "img", "u", "a", "link"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes


def test_a_long_document_is_cut_around_its_first_entity(report, make_output):
    page = report(make_output(["𠮷" * 5000, ("李明", "PER"), "好" * 237, ("北京", "LOC"), "好" * 5000]))
    assert page.texts["mark"] == ["李明"]
    assert "…" + "𠮷" * 60 in page.texts["p"]
    assert page.texts["/mark"] == ["好" * 237 + "…"]


def test_an_unfinished_job_with_no_entities(report, make_output):
    page = report(make_output(["没有"], finished=False))
    assert any("not finished" in text for text in page.texts["p"])
    assert page.texts["b"] == ["1", "2", "0", "0", "0%"]


@pytest.mark.parametrize("name", ["report.html", "part-00000.parquet"])
def test_the_page_does_not_spoil_the_output(cli, make_output, documents, name):
    folder = make_output(*documents)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cli("report", folder, "--output", folder / name).exit_code == 1
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
