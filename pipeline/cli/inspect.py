"""`nerlib inspect`."""

from collections.abc import Iterator
from typing import Any

import click

from nerlib.errors import NerlibError
from nerlib.terminal import printable
from pipeline.cli.printing import print_json


@click.command("inspect")
@click.argument("path", metavar="[MODEL]", required=False)
@click.option("--text", metavar="TEXT", help="Say why each entity in this text was chosen.")
@click.option("--template", is_flag=True, help="Print the model's templates, as a file for `nerlib train`.")
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="Lines in each list.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--encoding", metavar="NAME", help="The encoding of a CRF++ model's strings.  [default: detected]")
def command(path: str | None, text: str | None, template: bool, top: int, as_json: bool, encoding: str | None) -> None:
    """Show the facts, transitions and strongest features of MODEL, by default the built-in one."""
    if template and (as_json or text is not None):
        raise click.UsageError("--template goes with neither --text nor --json")
    from nerlib.formats.model_file import read_model
    from nerlib.inspection.facts import facts
    from nerlib.inspection.reasons import explain
    from nerlib.inspection.weights import feature_weights, strongest_features, transitions
    from nerlib.models import DEFAULT_MODEL
    from nerlib.tagger import Tagger

    source = str(DEFAULT_MODEL) if path is None else path
    model = read_model(source, encoding)
    found: dict[str, Any]
    if template:
        if not (weights := feature_weights(model)):
            raise NerlibError(f"{source}: a neural model has no templates; leave out --template")
        lines = iter(weights.index.templates.text.expandtabs(1).splitlines())
    elif text is not None:
        entities = [
            each._asdict() | {"reasons": [reason._asdict() for reason in each.reasons[:top]]}
            for each in explain(Tagger(model, source=source), text)
        ]
        found, lines = {"entities": entities}, _explanations(entities)
    else:
        # Where there are few steps, the two lists share them out, so that none is in both.
        steps = [step._asdict() for step in transitions(model, source)]
        strongest = strongest_features(model, top)
        found = {
            "facts": facts(model),
            "likeliest_transitions": steps[: min(top, (len(steps) + 1) // 2)],
            "least_likely_transitions": steps[::-1][: min(top, len(steps) // 2)],
            "features": {label: [each._asdict() for each in features] for label, features in strongest.items()},
        }
        lines = _overview(found)
    if as_json:
        print_json([found], indent=2)
    else:
        click.echo("\n".join(map(printable, lines)))


def _overview(found: dict[str, Any]) -> Iterator[str]:
    yield from _facts(found["facts"], "")
    for key in ("likeliest_transitions", "least_likely_transitions"):
        if found[key]:
            yield from ("", _heading(key))
            yield from (f"{step['weight']:+9.2f}  {step['before']} → {step['after']}" for step in found[key])
    for label, features in found["features"].items():
        if features:
            yield from ("", f"Strongest features for {label}")
            yield from map(_weighted, features)


def _facts(facts: dict[str, Any], indent: str) -> Iterator[str]:
    for key, value in facts.items():
        heading = indent + _heading(key)
        if isinstance(value, dict) and value and not indent:
            yield heading
            yield from _facts(value, "  ")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield from (f"{heading:20} {_spell(each)}" for each in value)
        else:
            yield f"{heading:20} {_spell(value)}"


def _spell(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key} {_spell(each)}" for key, each in value.items()]
    if isinstance(value, list | tuple):
        return ", ".join(map(_spell, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _explanations(entities: list[dict[str, Any]]) -> Iterator[str]:
    if not entities:
        yield "No entities."
    for number, entity in enumerate(entities):
        if number:
            yield ""
        heading = "{text} {type} [{start}, {end})".format_map(entity)
        if not entity["by_model"]:
            yield f"{heading}: found by the numeric grammar"
        elif entity["rival"] is None:
            yield f"{heading}: the only reading that the labels allow"
        else:
            yield heading + ": probability {score:.3f}, ahead of “{rival}” by {margin:.2f}".format_map(entity)
            yield from map(_weighted, entity["reasons"])


def _heading(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _weighted(item: dict[str, Any]) -> str:
    return "{weight:+9.2f}  {name}".format_map(item)
