"""Draws docs/speed.svg from the table "Choosing a model" in docs/benchmarks.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import EngFormatter, NullLocator

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| ([^|]+) \| [^|]+ \| ([\d.]+) \| ([\d.]+) ([kM]) \|", re.MULTILINE)


def main() -> None:
    table = (DOCS / "benchmarks.md").read_text(encoding="utf-8").split("## Choosing a model")[1].split("\n## ")[0]
    plt.rcParams.update({"svg.hashsalt": "nerlib", "svg.fonttype": "none", "font.size": 11})
    figure, axes = plt.subplots(figsize=(6.4, 5), layout="constrained")
    for name, f1, number, unit in ROW.findall(table):
        point = float(number) * {"k": 1e3, "M": 1e6}[unit], float(f1)
        colour = "#c2410c" if name.startswith("nerlib") else "#475569"
        axes.scatter(*point, s=70, color=colour, zorder=2)
        axes.annotate(name.replace(", ", "\n"), point, (0, 9), textcoords="offset points", ha="center", color=colour)
    axes.set(
        xscale="log", xlim=(300, 4e7), ylim=(78, 98), xlabel="Characters a second, one core", ylabel="Entity F1 on news"
    )
    axes.xaxis.set(major_formatter=EngFormatter(), minor_locator=NullLocator())
    axes.grid(color="#e2e8f0")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
