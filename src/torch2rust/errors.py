"""The one error that users see without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class BookError(Exception):
    """A fault that the user can mend. The message names the place and the mend."""


class Problems:
    """Gathers faults, so that one run reports them all."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, message: str) -> None:
        if message not in self.messages:
            self.messages.append(message)

    @contextmanager
    def collect(self, place: str = "") -> Iterator[None]:
        try:
            yield
        except BookError as error:
            self.add(f"{place}: {error}" if place else str(error))

    def raise_any(self) -> None:
        if self.messages:
            raise BookError("\n".join(self.messages))
