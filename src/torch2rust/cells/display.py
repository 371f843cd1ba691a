"""Output in both languages from one run of a cell."""

import html
import numbers
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import SupportsFloat

from IPython.display import publish_display_data

from torch2rust.course import LANGUAGES, Course

editions: list[str] = []
"""The languages in which the running chapter has a page. Empty in a reader's notebook."""
glued: list[tuple[str, dict[str, str]]] = []

_language: ContextVar[str] = ContextVar("language")


def _languages() -> list[str]:
    if editions:
        return editions
    return ["en" if Path.cwd().resolve().is_relative_to(Course.find().notebooks("en")) else "zh"]


@contextmanager
def _speaking(language: str) -> Iterator[None]:
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


@dataclass(frozen=True)
class T:
    """A label in Chinese and English. `str` gives the language being drawn."""

    zh: str
    en: str

    def __str__(self) -> str:
        return self.zh if (_language.get(None) or _languages()[0]) == "zh" else self.en


def label_html(label: object) -> str:
    """An author's label, in which backticks mark code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(str(label)))


def show_html(render: Callable[[], str]) -> None:
    """Displays the first language, and carries the others in the output's metadata."""
    pages = {}
    for language in _languages():
        with _speaking(language):
            pages[language] = render()
    first = pages.pop(_languages()[0])
    publish_display_data({"text/html": first}, {"translations": pages})


def as_text(value: object, spec: str = "") -> str:
    """Counts in full, and measurements to three significant digits."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()  # type: ignore[attr-defined]
    if isinstance(value, numbers.Integral):
        return format(value, spec)
    if isinstance(value, SupportsFloat):
        number = float(value)
        plain = ",.0f" if 999.5 <= abs(number) < 1e6 else ".3g"
        return re.sub(r"e(-?)\+?0*(?=\d)", r"e\1", format(number, spec or plain))
    if isinstance(value, list | tuple):
        return f"[{', '.join(as_text(item, spec) for item in value)}]"
    return str(value)


def glue(spec: str = "", /, **values: object) -> None:
    """Names values for the prose, which writes {glue}`name`. `spec` is a format such as ".1%"."""
    for key, value in values.items():
        texts = {}
        for language in LANGUAGES:
            with _speaking(language):
                texts[language] = as_text(value, spec)
        glued.append((key, texts))
