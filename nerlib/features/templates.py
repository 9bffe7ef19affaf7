"""Feature templates: CRF++'s notation, with columns that may also be named."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nerlib.errors import NerlibError

MAX_SHIFT = 8
MAX_TEMPLATES = 1000
_LARGEST_FILE = 16 << 20
UNITS = ("character", "token", "word")
BUILT_IN = Path(__file__).parents[1] / "templates"

_CELL = re.compile(r"%x\[\s*([-+]?[0-9]{1,9})\s*,\s*(\w{1,40})\s*\]", re.ASCII)
_SETTING = re.compile(r"(unit|columns|optional)\s*:\s*([^%#]*?)\s*(?:#.*)?", re.IGNORECASE)
_MOST_SWAY = 99
_CUES = re.compile(r"cues\s+([-+]?[0-9]{1,9})\s*:(.*)", re.IGNORECASE)


class Cell(NamedTuple):
    """The value of `column`, `shift` positions from the current one."""

    shift: int
    column: str


class Family(NamedTuple):
    """Templates that differ only in their shifts, and so share their features."""

    pieces: tuple[str, ...]  # the literal text before, between and after the cells
    columns: tuple[str, ...]

    @property
    def scores_pairs(self) -> bool:
        return self.pieces[0].startswith("B")


class Template(NamedTuple):
    family: Family
    cells: tuple[Cell, ...]

    def __str__(self) -> str:
        cells = [f"%x[{shift},{column}]" for shift, column in self.cells]
        return "".join(piece + cell for piece, cell in zip(self.family.pieces, [*cells, ""], strict=True))


@dataclass(frozen=True)
class TemplateSet:
    text: str
    unit: str  # what a position is in raw text: one of UNITS
    file_columns: tuple[str, ...]  # names for the columns of a column file; those past them go by number
    templates: tuple[Template, ...]
    has_transitions: bool  # whether there is a B line without cells
    optional: tuple[str, ...] = ()  # columns whose templates are left out if the training data lacks them
    cues: Mapping[str, int] = field(default_factory=dict)  # words, and how far each sways the `style` column

    @property
    def families(self) -> list[Family]:
        """In the order of the file, but with those for label pairs last."""
        return sorted(dict.fromkeys(each.family for each in self.templates), key=lambda family: family.scores_pairs)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(cell.column for template in self.templates for cell in template.cells))

    def rewrite(self, unit: str, file_columns: Sequence[str], names: Mapping[str, str | None]) -> "TemplateSet":
        """The same under other settings, with columns renamed. Templates of a column whose new name is None go."""
        lines = [f"unit: {unit}", f"columns: {' '.join(file_columns)}", *cue_lines(self.cues)]
        for template in self.templates:
            columns = [names.get(cell.column, cell.column) for cell in template.cells]
            if None not in columns:
                cells = (Cell(cell.shift, str(name)) for cell, name in zip(template.cells, columns, strict=True))
                lines.append(str(template._replace(cells=tuple(cells))))
        return parse_templates("\n".join(lines + ["B"] * self.has_transitions), "the template")


def read_templates(name: str | Path) -> TemplateSet:
    """A template file, or the built-in templates of that name."""
    from nerlib.formats.encoding import read_text

    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.template"))}
    if Path(name).is_file():
        return parse_templates(read_text(name, limit=_LARGEST_FILE), str(name))
    if name not in built_in:
        raise NerlibError(f"{name}: no such template file; the built-in templates are {', '.join(built_in)}")
    return parse_templates(built_in[str(name)].read_text(encoding="utf-8"), str(name))


def parse_templates(text: str, source: str) -> TemplateSet:
    settings = {"unit": "character", "columns": "", "optional": ""}
    lines = []
    cues: dict[str, int] = {}
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip()
        if setting := _SETTING.fullmatch(line):
            settings[setting[1].lower()] = setting[2]
        elif listed := _CUES.fullmatch(line):
            if abs(int(listed[1])) > _MOST_SWAY:
                raise NerlibError(f"{source}, line {number}: give cues a number from -{_MOST_SWAY} to {_MOST_SWAY}")
            cues |= dict.fromkeys(listed[2].split(), int(listed[1]))
        elif line and not line.startswith("#"):
            lines.append((f"{source}, line {number}", line))
    if settings["unit"] not in UNITS:
        raise NerlibError(f"{source}: the unit is {settings['unit']!r}; use character, word or token")
    if not 0 < len(lines) <= MAX_TEMPLATES:
        raise NerlibError(f"{source}: {len(lines):,} templates; give from 1 to {MAX_TEMPLATES:,}, such as U00:%x[0,0]")

    file_columns, optional = (tuple(settings[name].replace(",", " ").split()) for name in ("columns", "optional"))
    templates = [_parse_template(line, place, file_columns) for place, line in lines]
    observing = tuple(each for each in templates if each.cells or not each.family.scores_pairs)
    return TemplateSet(text, settings["unit"], file_columns, observing, len(observing) < len(templates), optional, cues)


def cue_lines(cues: Mapping[str, int]) -> list[str]:
    sways = sorted(set(cues.values()))
    return [f"cues {sway:+d}: {' '.join(word for word in cues if cues[word] == sway)}" for sway in sways]


def _parse_template(line: str, place: str, file_columns: tuple[str, ...]) -> Template:
    if line[0] not in "UB":
        raise NerlibError(f"{place}: {line[:40]!r} is no template; start it with U, B or, for a comment, #")
    parts = _CELL.split(line)
    pieces, shifts, columns = tuple(parts[::3]), [int(shift) for shift in parts[1::3]], parts[2::3]
    if any("%" in piece for piece in pieces):
        raise NerlibError(f"{place}: cannot read {line[:40]!r}; write each cell as %x[row,column]")
    if any(abs(shift) > MAX_SHIFT for shift in shifts):
        raise NerlibError(f"{place}: a template may look at most {MAX_SHIFT} rows away")
    named = dict(enumerate(file_columns))
    columns = [named.get(int(column), str(int(column))) if column.isdigit() else column for column in columns]
    return Template(Family(pieces, tuple(columns)), tuple(map(Cell, shifts, columns)))


def boundary_token(shift: int) -> str:
    """Every column's value `shift` positions before the start (negative) or after the end, as CRF++ spells it."""
    return f"_B{shift:+d}"
