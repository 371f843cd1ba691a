"""Cuts items out of the code that a program's macros expand to."""

import textwrap
from collections.abc import Iterator

from tree_sitter import Node

from torch2rust.errors import BookError
from torch2rust.snippets.syntax import parse, text


def cut_item(expansion: str, path: str) -> str:
    """`path` is `function`, or `Type.function`, or `Trait.function` where names repeat."""
    owner, _, name = path.rpartition(".")
    found = [
        node
        for node in _functions(parse(expansion))
        if text(node.child_by_field_name("name")) == name and (not owner or owner in _owners(node))
    ]
    if len(found) != 1:
        owners = ", ".join(sorted({f"{o}.{name}" for node in found for o in _owners(node)}))
        state = f"ambiguous. Write one of {owners}" if found else "missing. Mend its name"
        raise BookError(f"In the expansion, the function {path} is {state}.")
    return textwrap.dedent(" " * found[0].start_point.column + text(found[0]))


def _functions(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type == "function_item":
            yield child
        yield from _functions(child)


def _owners(function: Node) -> list[str]:
    block = function.parent.parent if function.parent else None
    if block is None or block.type != "impl_item":
        return []
    names = (text(block.child_by_field_name(field)) for field in ("trait", "type"))
    return [name.partition("<")[0].rpartition("::")[2] for name in names if name]
