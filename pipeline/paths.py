"""Telling local paths from addresses such as gs://bucket/name, without the seconds that importing Beam takes."""

import re

_SCHEME = re.compile(r"[a-zA-Z][-a-zA-Z0-9+.]*://")


def is_remote(path: str) -> bool:
    return _SCHEME.match(path) is not None
