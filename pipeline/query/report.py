"""The HTML report. It has no script and loads nothing, and every value from the corpus goes through `escape`."""

from html import escape
from importlib.resources import files
from pathlib import PurePath
from string import Template
from typing import Any

from pipeline.query.database import MENTIONS, Output, top_entities

# The usual types keep their place and colour from one report to the next; others follow, by name.
_HUES = {"PER": 255, "LOC": 155, "ORG": 55, "DATE": 305, "TIME": 205, "MONEY": 100, "PERCENT": 10}
_GOLDEN_ANGLE = 137
_MOST_CHARTS = 60
_EXCERPT_CHARACTERS = 300
_LEAD_CHARACTERS = 60

_TOTALS = """
    SELECT count(*), coalesce(sum(length(text)), 0), count(*) FILTER (len(entities) > 0), count(DISTINCT source)
    FROM documents"""
_TYPES = "SELECT type, sum(mentions), count(*) FROM mentions GROUP BY type ORDER BY 2 DESC, type"
# Ordering by a hash spreads the sample over the corpus and gives the same one each time.
_SAMPLES = f"""
    FROM (
        SELECT source, "offset", length(text),
            greatest(entities[1].start - {_LEAD_CHARACTERS}, 0) AS skipped,
            substr(text, skipped + 1, {_EXCERPT_CHARACTERS}), entities[:{_EXCERPT_CHARACTERS}]
        FROM (SELECT source, "offset", text, entities FROM documents)  -- The input may have a field `skipped`.
        WHERE len(entities) > 0 ORDER BY hash(source, "offset") LIMIT $count
    ) ORDER BY source, "offset" """


def render(output: Output, *, top: int, samples: int) -> str:
    def rows(sql: str, **parameters: Any) -> list[tuple]:
        return output.connection.execute(sql, parameters).fetchall()

    rows(f"CREATE TEMP TABLE mentions AS {MENTIONS}")
    ((documents, characters, with_entities, sources),) = rows(_TOTALS)
    types = rows(_TYPES)
    hues = _hues([name for name, _, _ in types])
    charted = sorted(types[:_MOST_CHARTS], key=lambda row: list(hues).index(row[0]))
    leaders = rows(top_entities(top, "mentions"))
    figures = {
        "documents": f"{documents:,}",
        "characters": f"{characters:,}",
        "entities": f"{sum(mentions for _, mentions, _ in types):,}",
        "different entities": f"{sum(different for _, _, different in types):,}",
        "of documents have one": f"{with_entities / max(documents, 1):.0%}",
    }
    charts = [
        _chart(name, hues[name], different, [row[1:] for row in leaders if row[0] == name])
        for name, _, different in charted
    ]
    return Template(files(__package__).joinpath("report.html").read_text("utf-8")).substitute(
        folder=escape(output.folder),
        sources=f"{sources:,} input {'file' if sources == 1 else 'files'}",
        warning=f'<p class="warning">{escape(output.warning)}</p>' if output.warning else "",
        figures="".join(f"<div><b>{value}</b>{label}</div>" for label, value in figures.items()),
        types=_bars([(name, mentions, hues[name]) for name, mentions, _ in types]) or "No entities were found.",
        charts="\n".join(charts),
        samples="\n".join(_sample(hues, *row) for row in rows(_SAMPLES, count=samples)),
    )


def _hues(types: list[str]) -> dict[str, int]:
    others = sorted(set(types) - set(_HUES))
    return _HUES | {name: (30 + number * _GOLDEN_ANGLE) % 360 for number, name in enumerate(others)}


def _chart(name: str, hue: int, different: int, leaders: list[tuple]) -> str:
    bars = _bars([(text, mentions, hue) for text, mentions in leaders])
    title = f'<h3><span style="--hue:{hue}">{escape(name)}</span><small>{different:,} different</small></h3>'
    return f'<div class="card">{title}{bars}</div>'


def _bars(bars: list[tuple[str, int, int]]) -> str:
    """Labels, counts and hues, the greatest count first."""
    return "".join(
        f'<div class="bar" style="--hue:{hue};--share:{count / bars[0][1]:.1%}">'
        f'<bdi lang="zh" title="{escape(label)}">{escape(label)}</bdi><i></i><span>{count:,}</span></div>'
        for label, count, hue in bars
    )


def _sample(
    hues: dict[str, int], source: str, offset: int, length: int, skipped: int, excerpt: str, entities: list[dict]
) -> str:
    """A row of `_SAMPLES`. The excerpt starts `skipped` characters in, and ends before an entity that it would cut."""
    pieces = ["…" if skipped else ""]
    done = 0
    for entity in entities:
        start, end = entity["start"] - skipped, entity["end"] - skipped
        if end > len(excerpt):
            excerpt = excerpt[:start]
            break
        mark = f'<mark style="--hue:{hues[entity["type"]]}" data-type="{escape(entity["type"])}">'
        pieces += [escape(excerpt[done:start]), mark, escape(excerpt[start:end]), "</mark>"]
        done = end
    pieces += [escape(excerpt[done:]), "…" if skipped + len(excerpt) < length else ""]
    place = f'<footer title="{escape(source)}">{escape(PurePath(source).name)} · offset {offset:,}</footer>'
    return f'<article class="card"><p lang="zh">{"".join(pieces)}</p>{place}</article>'
