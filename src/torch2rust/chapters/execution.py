"""What one run of a chapter's cells left behind, and whether that still stands."""

import json
import os
import sys
import sysconfig
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from torch2rust.files import digest, file_sha256, write_atomically

_SETTINGS = ("ATEN_CPU_CAPABILITY", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "TORCH2RUST_RECORDS")


@dataclass
class Execution:
    key: str
    outputs: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """Notebook outputs, by the cell's name."""
    glued: list[tuple[str, dict[str, str]]] = field(default_factory=list)
    reads: dict[str, str] = field(default_factory=dict)
    """The stamp of each file of the course that the cells opened, or tried to."""
    torch_version: str = ""
    error: str = ""

    def save(self, path: Path) -> None:
        write_atomically(path, json.dumps(vars(self)))

    @classmethod
    def load(cls, path: Path) -> "Execution | None":
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def stands(self, key: str, root: Path) -> bool:
        unchanged = (stamp(root / name) == then for name, then in self.reads.items())
        return self.key == key and not self.error and all(unchanged)


def stamp(path: Path) -> str:
    return file_sha256(path) if path.is_file() else "absent"


@cache
def tooling_digest() -> str:
    """Changes with this package's code, and with the version of anything installed."""
    package = Path(str(resources.files("torch2rust")))
    code = [file_sha256(path) for path in sorted(package.rglob("*.py"))]
    installed = sorted(path.name for path in Path(sysconfig.get_path("purelib")).glob("*-info"))
    return digest([code, installed, sys.version, [os.environ.get(name) for name in _SETTINGS]])
