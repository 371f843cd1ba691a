"""The little that we need to know of Rust's syntax."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

_RUST = Language(tree_sitter_rust.language())
_INPUT_KINDS = ("model", "dataset", "fixture")


def parse(source: str) -> Node:
    return Parser(_RUST).parse(source.encode()).root_node


def text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def tokens(node: Node) -> Iterator[str]:
    """The tokens under `node`, with comments left out and each string whole."""
    stack = [node]
    while stack:
        node = stack.pop()
        if node.type in ("line_comment", "block_comment"):
            continue
        if node.child_count == 0 or node.type == "string_literal":
            yield text(node)
        else:
            stack.extend(reversed(node.children))


@dataclass(frozen=True)
class Mentions:
    """What a source file names."""

    words: frozenset[str]
    paths: frozenset[tuple[str, str]]
    """Each `a::b`, including those spelt `a::{b, c}`."""
    inputs: frozenset[tuple[str, str]]
    """Each `model("name")`, `dataset("name")` and `fixture("name")`."""


@lru_cache(maxsize=2048)
def mentions(source: str) -> Mentions:
    # Tokens, not the tree, because a macro's arguments have no tree.
    found = list(tokens(parse(source)))
    paths, inputs = set(), set()
    for at in range(len(found) - 2):
        first, second, third = found[at : at + 3]
        if second == "::":
            names = _group_heads(found, at + 2) if third == "{" else [third]
            paths.update((first, name) for name in names)
        elif first in _INPUT_KINDS and second == "(" and third.startswith('"'):
            inputs.add((first, third.strip('"')))
    return Mentions(frozenset(found), frozenset(paths), frozenset(inputs))


def _group_heads(found: list[str], opening: int) -> Iterator[str]:
    depth = 0
    for at in range(opening, len(found) - 1):
        depth += (found[at] == "{") - (found[at] == "}")
        if depth == 0:
            return
        if depth == 1 and found[at] in ("{", ","):
            yield found[at + 1]
