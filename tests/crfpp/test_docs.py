import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_toolkit_page_runs_as_written(cli, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names, outputs = {}, {}
    page = (ROOT / "docs" / "crf-toolkit.md").read_text(encoding="utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            if line.startswith("nerlib "):
                result = cli(*line.split()[1:])
                assert result.exit_code == 0, result.output
                outputs[line.split()[-1]] = result.output
            else:
                subprocess.run(line, shell=True, check=True)

    assert names["crf"].state_features_ == pytest.approx(names["suite"].info().state_features, abs=0.05)
    # What Wapiti 1.5 prints for wapiti.pattern with -1 0 -2 0.5.
    assert float(re.findall(r"obj=(\S+)", outputs["build/wapiti.model"])[-1]) == pytest.approx(10.44, abs=0.005)
