"""What a Rust source names. By pattern, because a macro's arguments have no syntax tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

_STRING_OR_COMMENT = re.compile(r"""('\\?"'|r#".*?"#|"(?:\\.|[^"\\])*")|//[^\n]*""", re.DOTALL)
_INPUT = re.compile(r'\b(model|dataset|fixture)\(\s*"([^"]*)"')
_ROOT = re.compile(r"\b(?:(?:burn|candle)_book|crate|super)\b(?!\))\s*(?:::\s*(\w+|[{*]))?")


@dataclass(frozen=True)
class Mentions:
    words: frozenset[str]
    modules: frozenset[str]
    """Every name that may be a module of the book's library."""
    inputs: frozenset[tuple[str, str]]
    """Each `model("name")`, `dataset("name")` and `fixture("name")`."""


@lru_cache(maxsize=4096)
def mentions(source: str) -> Mentions:
    code = _STRING_OR_COMMENT.sub(r"\1", source)
    words = frozenset(re.findall(r"\w+", code))
    modules: set[str] = set()
    for root in _ROOT.finditer(code):
        names = set(_group_heads(code[root.end() :])) if root[1] == "{" else {root[1]}
        # After a glob or an alias, any word may be a module.
        modules |= words if names & {None, "*", "self", "super"} else names
    return Mentions(words, frozenset(modules), frozenset(_INPUT.findall(code)))


def _group_heads(rest: str) -> Iterator[str]:
    """`a` and `c`, of `a::{b}, c}`."""
    depth, previous = 1, "{"
    for found in re.finditer(r"\w+|\S", rest):
        if depth == 1 and previous in "{,":
            yield found[0]
        previous = found[0]
        depth += (previous == "{") - (previous == "}")
        if depth == 0:
            return
