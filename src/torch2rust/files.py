"""Reading, atomic writing, hashing and locking of files."""

import hashlib
import json
import os
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from torch2rust.errors import BookError


def read_text(path: Path) -> str:
    """The text with any BOM dropped and line endings made `\\n`."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise BookError(f"{path} is not UTF-8 ({error.reason}). Save it as UTF-8.") from None
    except FileNotFoundError:
        raise BookError(f"{path} is missing. Create it, or restore it with git.") from None


_parse_toml = lru_cache(maxsize=16)(tomllib.loads)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return _parse_toml(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BookError(f"{path} is not valid TOML: {error}. Mend that line.") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def digest(value: object) -> str:
    """A short hash of anything that JSON holds."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for other processes. The system frees the lock if its holder is killed."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        print("Waiting for another build or recording to finish…", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
