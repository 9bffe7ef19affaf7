"""Showing other people's text in a terminal."""

import re

# Control characters, which a terminal obeys, and the marks that reorder text around them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""`text` on one line, with each character that a terminal would act on spelt out, as in `\x1b`."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
