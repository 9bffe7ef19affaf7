"""The manual's examples run as written. Those of output.md and neural.md need extras, and are in their suites."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), ROOT / "nerlib/models/README.md"]
RUN_HERE = ["README.md", "README.zh.md", "nerlib/models/README.md"]
RUN_HERE += [
    f"docs/{name}.md"
    for name in ("gazetteer", "labelled-data", "python", "segmentation", "tagging", "templates", "training")
]


@pytest.fixture
def run_page(cli, tmp_path, monkeypatch):
    """Returns the names that the page's Python defines, and each command's output by its last word."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)

    def run(page):
        names, outputs = {}, {}
        for language, code in re.findall(r"```(\w*)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
            if language == "python":
                exec(code, names)
            for line in code.replace("\\\n", "").splitlines() if language == "sh" else []:
                program, *arguments = shlex.split(line, comments=True)
                if program == "nerlib":
                    result = cli(*arguments)
                    assert result.exit_code == 0, result.output
                    outputs[arguments[-1]] = result.output
                elif program not in ("make", "pip", "source"):
                    subprocess.run(line, shell=True, check=True)
        return names, outputs

    return run


@pytest.mark.parametrize("page", RUN_HERE)
def test_a_page_runs(run_page, page):
    assert any(run_page(page))


def test_the_toolkits_translations_agree_with_the_originals(run_page):
    names, outputs = run_page("docs/crf-toolkit.md")
    assert names["crf"].state_features_ == pytest.approx(names["suite"].info().state_features, abs=0.05)
    # What Wapiti 1.5 prints for wapiti.pattern with -1 0 -2 0.5.
    assert float(re.findall(r"obj=(\S+)", outputs["build/wapiti.model"])[-1]) == pytest.approx(10.44, abs=0.005)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
