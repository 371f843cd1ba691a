"""A record, and its form on disk. docs/records.md describes the format."""

import hashlib
import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_args, get_origin

from torch2rust.errors import BookError
from torch2rust.files import write_atomically
from torch2rust.snippets.program import Expectation, Outcome

FORMAT = 1


class DamagedError(BookError):
    """Recording again mends it."""


class NewerFormatError(BookError):
    """Written by a later release, so not ours to replace."""


@dataclass(frozen=True)
class Provenance:
    device: str
    os: str
    cpu: str
    rustc: str
    crates: dict[str, str]
    profile: str


@dataclass(frozen=True)
class Record:
    fingerprint: dict[str, str]
    provenance: Provenance
    outcome: Outcome
    error_codes: list[str] = field(default_factory=list)
    stdout: str = ""
    stderr: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    """The text of each `probe::attempt` that failed."""
    tensors: bytes = b""
    """A safetensors file, or nothing."""

    def meets(self, expected: Expectation) -> bool:
        same_end = (self.outcome, tuple(self.error_codes)) == (expected.outcome, expected.codes)
        return same_end and expected.message in self.stderr


def _tensors_path(path: Path, sha256: str) -> Path:
    return path.with_suffix(f".{sha256[:8]}.safetensors")


def tensor_files(path: Path) -> list[Path]:
    return list(path.parent.glob(f"{path.stem}.*.safetensors"))


def save(record: Record, path: Path) -> None:
    """Tensors are named by their hash, so replacing the JSON switches the whole record at once."""
    document = {"format": FORMAT, **vars(record), "provenance": vars(record.provenance)}
    document["tensors"] = sha256 = (
        hashlib.sha256(record.tensors).hexdigest() if record.tensors else ""
    )
    if sha256:
        write_atomically(_tensors_path(path, sha256), record.tensors)
    write_atomically(path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")
    for old in set(tensor_files(path)) - {_tensors_path(path, sha256)}:
        old.unlink()


def load(path: Path) -> Record:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise NewerFormatError(
                f"has format {document['format']}, and this torch2rust reads up to {FORMAT}. "
                "Update the course (`git pull`), then run `make book`."
            )
        found = {item.name: document[item.name] for item in fields(Record)}
        sha256 = found["tensors"]
        tensors = _tensors_path(path, sha256).read_bytes() if sha256 else b""
        if sha256 and hashlib.sha256(tensors).hexdigest() != sha256:
            raise ValueError("its tensors do not match their checksum")
        found |= {"provenance": Provenance(**found["provenance"]), "tensors": tensors}
        for item in fields(Record):
            kind: Any = get_origin(item.type) or item.type
            value = found[item.name]
            if not (
                value in get_args(Outcome) if item.type is Outcome else isinstance(value, kind)
            ):
                raise ValueError(f"{item.name} has the wrong type")
        return Record(**found)
    except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
        raise DamagedError(f"is truncated or damaged ({type(error).__name__}: {error})") from None
