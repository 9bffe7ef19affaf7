"""The manual's examples run as written, and give the results that stand under them as comments."""

import re

import pytest

from tests.manual import PAGES, ROOT, examples, run_page

# Their commands need a cluster or the public corpora; the neural suite runs those of the last.
COMMANDS_NOT_RUN = ("docs/cluster.md", "docs/benchmarks.md", "docs/neural.md")
TOOLKIT = "docs/crf-toolkit.md"


def languages(page):
    return ("python",) if page in COMMANDS_NOT_RUN else ("python", "sh")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, languages(page)) and page != TOOLKIT])
def test_a_page_runs(cli, page):
    assert any(run_page(cli, page, languages(page)))


def test_the_toolkits_translations_agree_with_the_originals(cli):
    names, outputs = run_page(cli, TOOLKIT, languages(TOOLKIT))
    assert names["crf"].state_features_ == pytest.approx(names["suite"].info().state_features, abs=0.05)
    # What Wapiti 1.5 prints for wapiti.pattern with -1 0 -2 0.5.
    assert float(re.findall(r"obj=(\S+)", outputs["build/wapiti.model"])[-1]) == pytest.approx(10.44, abs=0.005)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", PAGES[page]):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], file
