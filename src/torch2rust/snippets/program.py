"""What the runner takes."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["ran", "error", "panic", "compile_error"]


@dataclass(frozen=True)
class Program:
    framework: str
    source: str
    """A whole Rust program, with its `main`."""
    path: str = "main.rs"
    """What compiler errors and panics call the source."""
    expand: bool = False
    """Also keep the source with its macros expanded, as the value `expansion`."""


@dataclass(frozen=True)
class Expectation:
    outcome: Outcome = "ran"
    message: str = ""
    codes: tuple[str, ...] = ()

    def __str__(self) -> str:
        detail = ", ".join(self.codes) or (self.message and f'"{self.message}"')
        return f"{self.outcome}({detail})" if detail else self.outcome


@dataclass(frozen=True)
class Snippet:
    id: str
    """`framework/chapter/function`."""
    program: Program
    expected: Expectation

    @property
    def framework(self) -> str:
        return self.program.framework
