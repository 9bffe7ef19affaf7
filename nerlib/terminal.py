"""Showing other people's text in a terminal."""

import re
from collections.abc import Collection
from itertools import islice

# Control characters, which a terminal obeys; the marks that reorder text around them; and lone surrogates, which stand
# for the bytes of a file's name that are not UTF-8, and cannot be written.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_QUOTED_CHARACTERS = 300
_MOST_LISTED = 30


def printable(text: str) -> str:
    r"""`text` on one line, with each character that a terminal would act on spelt out, as in `\x1b`."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(message: object) -> str:
    """Another library's error, short enough to quote inside one of ours."""
    return " ".join(str(message).split())[:_QUOTED_CHARACTERS].rstrip(".")


def listed(names: Collection[str]) -> str:
    """Names for a message, of which there may be none, or far too many."""
    more = f", and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return (", ".join(islice(names, _MOST_LISTED)) or "none") + more
