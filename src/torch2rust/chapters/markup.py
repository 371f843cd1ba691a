"""Writes Markdown in which a program's text can only ever be text."""

import re
from collections.abc import Mapping


def escape(text: str) -> str:
    """For a value inside a sentence."""
    return re.sub(r"([\\`*_{}\[\]<>&$|~!#:])", r"\\\1", " ".join(text.split()))


def fence(mark: str, info: str, body: str, options: Mapping[str, str] | None = None) -> str:
    """A fenced block that nothing in `body` can close."""
    longest = max(map(len, re.findall(f"{mark}+", body)), default=0)
    edge = mark * max(3, longest + 1)
    head = "".join(f":{name}: {value}\n" for name, value in (options or {}).items())
    gap = "\n" if info.startswith("{") else ""
    return f"{edge}{info}\n{head}{gap}{body}\n{edge}"
