"""Running the examples of the manual, in the current folder."""

import ast
import re
import shlex
import subprocess
import textwrap
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "nerlib/models/README.md"])
}


def examples(page, languages):
    """Each example's language and code. Those with placeholders, and those that never end, are marked `text`."""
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


def run_page(cli, page, languages):
    """Returns the names that the page's Python defines, and each command's output by its last word."""
    Path("examples").symlink_to(ROOT / "examples")
    names, outputs = {}, {}
    for language, code in examples(page, languages):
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
