"""The manual's examples run as written, and give the results that stand under them as comments."""

import ast
import re
import shlex
import subprocess
import textwrap
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "nerlib/models/README.md"])
}
# Commands that need a cluster, the public corpora, or PyTorch and a pretrained encoder.
COMMANDS_NOT_RUN = ("docs/cluster.md", "docs/benchmarks.md", "docs/neural.md")
TOOLKIT = "docs/crf-toolkit.md"


def examples(page):
    """Each example's language and code. Those with placeholders, and those that never end, are marked `text`."""
    languages = ("python",) if page in COMMANDS_NOT_RUN else ("python", "sh")
    return [
        (language, textwrap.dedent(code))
        for language, code in re.findall(r"```(\w*)\n(.*?)```", PAGES[page], re.DOTALL)
        # The cluster suite has pandas, and runs that example.
        if language in languages and ("import pandas" not in code or find_spec("pandas"))
    ]


def commands(script):
    """Each command, which quotes or backslashes may carry over several lines, and the comment lines under it."""
    pattern = r"""^((?:"(?:\\.|[^"\\])*"|'[^']*'|\\\n|[^#\n])+)[^\n]*\n((?:#[^\n]*\n)*)"""
    for command, shown in re.findall(pattern, script, re.MULTILINE):
        yield command.replace("\\\n", ""), re.sub(r"(?m)^# ", "", shown)


def run_python(code, names):
    for statement in ast.parse(code).body:
        below = takewhile(lambda line: line.startswith("#"), code.splitlines()[statement.end_lineno :])
        shown = " ".join(line.lstrip("# ") for line in below)
        if shown and isinstance(statement, ast.Expr):
            assert repr(eval(ast.unparse(statement), names)) == shown
        else:
            exec(ast.unparse(statement), names)


def run_nerlib(cli, arguments):
    files = {}
    for sign in {"<", ">"} & set(arguments):
        at = arguments.index(sign)
        files[sign] = Path(arguments.pop(at + 1))
        del arguments[at]
    result = cli(*arguments, stdin=files["<"].read_bytes() if "<" in files else None)
    assert result.exit_code == 0, result.output
    if ">" in files:
        files[">"].write_bytes(result.stdout_bytes)
    return result.stdout


@pytest.fixture
def run_page(cli, tmp_path, monkeypatch):
    """Returns the names that the page's Python defines, and each command's output by its last word."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)

    def run(page):
        names, outputs = {}, {}
        for language, code in examples(page):
            if language == "python":
                run_python(code, names)
                continue
            for command, shown in commands(code):
                program, *arguments = shlex.split(command)
                if program == "nerlib":
                    outputs[arguments[-1]] = output = run_nerlib(cli, arguments)
                    assert output == shown or not shown
                elif program not in ("make", "pip", "source"):  # These set up the environment that the tests run in.
                    subprocess.run(command, shell=True, check=True)
        return names, outputs

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) and page != TOOLKIT])
def test_a_page_runs(run_page, page):
    assert any(run_page(page))


def test_the_toolkits_translations_agree_with_the_originals(run_page):
    names, outputs = run_page(TOOLKIT)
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
