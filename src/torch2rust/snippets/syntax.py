"""The little that we need to know of Rust's syntax."""

from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

_RUST = Language(tree_sitter_rust.language())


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
