"""Records, as cells read them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import safetensors.torch

from torch2rust.compare.claims import ClaimError
from torch2rust.course import DEVICES, Course
from torch2rust.errors import BookError
from torch2rust.records.record import Record
from torch2rust.records.store import cpu_record, look_up
from torch2rust.snippets.chapter_file import find_snippet

Value = TypeVar("Value")


@dataclass(frozen=True)
class Failure:
    """An error's real text, in place of a table's value."""

    message: str


@dataclass(frozen=True)
class Disagreement:
    """A claim that holds on the CPU and not on this device."""

    error: ClaimError


class NotEmittedError(BookError):
    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause or message


class Run:
    """What a snippet left behind. `run["name"]` is the value or tensor that it emitted."""

    def __init__(self, snippet_id: str, record: Record) -> None:
        self.id = snippet_id
        self.device = record.provenance.device
        self.outcome = record.outcome
        self.stdout, self.stderr = record.stdout, record.stderr
        self.errors = record.errors
        tensors = safetensors.torch.load(record.tensors) if record.tensors else {}
        self.emitted: dict[str, Any] = dict(sorted((record.values | tensors).items()))

    def __getitem__(self, name: str) -> Any:
        if name in self.emitted:
            return self.emitted[name]
        cause = self.errors.get(name) or (self.stderr.strip() if self.outcome != "ran" else "")
        hint = f"It failed: {cause}" if cause else f"It emitted: {', '.join(self.emitted)}."
        raise NotEmittedError(f"{self.id} did not emit {name!r}. {hint}", cause)

    def __repr__(self) -> str:
        return f"Run({self.id}, {self.outcome}: {', '.join([*self.emitted, *self.errors])})"


def rust(snippet_id: str) -> Run:
    """The CPU record of a snippet such as "burn/define_model/logits"."""
    course = Course.find()
    return Run(snippet_id, cpu_record(course, find_snippet(course, snippet_id)))


@dataclass(frozen=True)
class PerDevice(Generic[Value]):
    """One measurement on each device. A table gives each of them a column."""

    cpu: Value
    others: dict[str, Value | Failure | Disagreement]
    absent: dict[str, str]
    """The devices with no fresh record, each "missing" or "stale"."""

    def _ipython_display_(self) -> None:
        """Shows nothing, so that a cell may end with a claim."""


def per_device(snippet_id: str, measure: Callable[[Run], Value]) -> PerDevice[Value]:
    """Calls `measure` on each fresh record. Only on the CPU does a false claim stop the build."""
    course = Course.find()
    snippet = find_snippet(course, snippet_id)
    result = PerDevice(measure(Run(snippet_id, cpu_record(course, snippet))), {}, {})
    for device in DEVICES[snippet.framework][1:]:
        found = look_up(course, snippet, device)
        if found.state == "damaged":
            raise BookError(found.problem)
        if found.record is None:
            result.absent[device] = found.state
            continue
        try:
            result.others[device] = measure(Run(snippet_id, found.record))
        except NotEmittedError as error:
            result.others[device] = Failure(error.cause)
        except ClaimError as error:
            result.others[device] = Disagreement(error)
        except Exception as error:  # Say, the CPU's error is looked up, and this device had none.
            result.others[device] = Disagreement(ClaimError(f"{type(error).__name__}: {error}"))
    return result
