"""CRF++'s model files: reading the binary and the text form.

Both hold labels, templates, a dictionary from each feature's string to its first weight, and the weights. The binary
form is `_HEADER`, the labels and the templates (each block a byte count and NUL-ended strings), the dictionary as a
double-array trie, and the weights as float32. The text form has the same five sections, parted by blank lines.
"""

import struct
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.compiled.kernels import kernel
from nerlib.errors import NerlibError
from nerlib.features.spelled import StringIndex, StringWeights, as_in_crfpp, bare_lines
from nerlib.features.templates import parse_templates
from nerlib.formats.encoding import decode_text, unify_line_ends
from nerlib.formats.model_file import MAX_LABELS
from nerlib.model import Model
from nerlib.terminal import one_line
from nerlib.text.ranges import ranges

VERSION = 100
_HEADER = struct.Struct("<IidIII")  # version, type, cost factor, weights, columns, the trie's bytes
_SIZE = struct.Struct("<I")
_BASE, _CHECK = 0, 1  # the columns of a trie's unit
_MOST_BYTES_A_UNIT = 256  # Keys share prefixes, but no real trie spells this much for each of its units.
_NEWLINE = ord("\n")


class _Contents(NamedTuple):
    labels: list[str]
    templates: list[str]
    strings: pa.LargeStringArray
    firsts: np.ndarray  # of each string's weights
    weights: np.ndarray
    cost_factor: float


def crfpp_model_from_bytes(content: bytes, source: str, encoding: str | None = None) -> Model:
    """A model in either form. `encoding` is that of the data that it was trained on."""
    read = _read_binary if content.startswith(_SIZE.pack(VERSION)) else _read_text
    try:
        with np.errstate(all="ignore"):
            return _to_model(read(content, source, encoding), source)
    except NerlibError:
        raise
    except (ValueError, LookupError, struct.error, pa.ArrowException) as error:
        raise NerlibError(f"{source}: damaged CRF++ model ({one_line(error)}); give a whole copy of it") from None


def _read_binary(content: bytes, source: str, encoding: str | None) -> _Contents:
    _, _, cost_factor, weights, _, trie_bytes = _HEADER.unpack_from(content)
    at, blocks = _HEADER.size, []
    for _ in ("labels", "templates"):
        start = at + _SIZE.size
        at = start + _SIZE.unpack_from(content, at)[0]
        blocks.append(content[start:at].rstrip(b"\0").replace(b"\0", b"\n"))
    if at + trie_bytes + 4 * weights != len(content) or trie_bytes % 8:
        raise ValueError("its size is not the one in its header")
    units = np.frombuffer(content, "<i4", trie_bytes // 4, at).reshape(-1, 2).copy()
    lines, firsts = _spell_trie(units)
    labels, templates, keys = decode_text(b"\n\n".join([*blocks, lines.tobytes()]), source, encoding).split("\n\n")
    table = np.frombuffer(content, "<f4", weights, at + trie_bytes)
    return _Contents(labels.split("\n"), templates.split("\n"), _lines(keys), firsts, table, cost_factor)


@kernel
def _spell_trie(units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys of a double array, a line each, and their values.

    A node with base b has its child for byte c in unit b + c + 1, and the unit of each child has the check b. A key
    ends with a child in unit b itself, whose base is ~value. Keys are read from there up to the root, which is unit 0.
    """
    size = len(units)
    owners, ends = np.full(size, -1, np.int32), np.empty(size, np.int32)
    keys = 0
    for unit in range(size):
        base, check = units[unit, _BASE], units[unit, _CHECK]
        if not 0 <= check <= unit or base >= size:
            raise ValueError("its dictionary points outside itself")
        if base > 0:
            owners[base] = unit
        elif base < 0 and check == unit:
            ends[keys] = unit
            keys += 1

    backwards, values, used = np.empty(size, np.uint8), np.empty(keys, np.int64), 0
    for key in range(keys):
        values[keys - 1 - key] = ~units[ends[key], _BASE]
        unit, byte = owners[ends[key]], _NEWLINE
        while True:
            if unit < 0 or used > _MOST_BYTES_A_UNIT * size:
                raise ValueError("its dictionary is not a tree")
            if used == len(backwards):
                backwards = np.concatenate((backwards, backwards))
            backwards[used] = byte
            used += 1
            if unit == 0:
                break
            unit, byte = owners[units[unit, _CHECK]], unit - units[unit, _CHECK] - 1
    return backwards[:used][::-1].copy(), values


def _lines(text: str) -> pa.LargeStringArray:
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values
    return lines if lines[-1].as_py() else lines[:-1]


def _read_text(content: bytes, source: str, encoding: str | None) -> _Contents:
    sections = unify_line_ends(decode_text(content, source, encoding)).split("\n\n", 4)
    if len(sections) < 5:
        raise ValueError("it is cut short")
    header, labels, templates, dictionary, weights = sections
    settings = {name: float(value) for name, value in (line.split(":") for line in header.split("\n"))}
    if settings["version"] != VERSION:
        raise ValueError(f"it has version {settings['version']:g}, not {VERSION}")
    table = pc.ascii_trim_whitespace(_lines(weights.strip())).cast(pa.float32()).to_numpy()
    if len(table) != settings["maxid"]:
        raise ValueError(f"it has {len(table):,} weights, not {settings['maxid']:,.0f}")
    entries = pc.split_pattern(_lines(dictionary), " ", max_splits=1)
    firsts, strings = pc.list_element(entries, 0).cast(pa.int32()).to_numpy(), pc.list_element(entries, 1)
    names = [line.rstrip(" \t") for line in labels.split("\n")]
    return _Contents(names, templates.split("\n"), strings, firsts, table, settings["cost-factor"])


def _to_model(contents: _Contents, source: str) -> Model:
    names, lines, strings, firsts, weights, cost_factor = contents
    labels = len(names)
    if len(set(names)) < labels or labels > MAX_LABELS or len(strings) != len(firsts):
        raise ValueError("its labels or its dictionary cannot be read")
    templates = as_in_crfpp(parse_templates("\n".join(lines), f"{source}'s template"))
    if any(line != line.strip() for line in lines):  # CRF++ keeps a template's trailing spaces, or its CR, in features.
        strings = pc.utf8_rtrim_whitespace(strings)

    # A U feature has a weight for each label, and a B feature one for each pair of labels.
    is_single = np.asarray(pc.starts_with(strings, "U"))
    ends = firsts + np.where(is_single, labels, labels * labels)
    if (firsts < 0).any() or (ends > len(weights)).any() or (ends - firsts).sum() > len(weights):
        raise ValueError("its dictionary does not fit its weights")
    # Our table has the plain B template's transitions first, then the U features, then the other B features.
    bare = pc.index(strings, bare_lines(templates)[0]).as_py() if templates.has_transitions else -1
    order = np.argsort(~is_single, kind="stable")
    order = order[order != bare]
    transitions = np.zeros(labels * labels, np.float32) if bare < 0 else weights[firsts[bare] : ends[bare]]
    table = np.concatenate([transitions, weights[ranges(firsts[order].astype(np.int64), ends[order])]])
    network = StringWeights(StringIndex(templates, strings.take(order)), table.reshape(-1, labels), cost_factor)
    return Model(tuple(names), network, constrained=False, training={"command": "CRF++"})
