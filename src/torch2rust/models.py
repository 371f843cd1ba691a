"""The files pinned in models.toml: models from the hub, and data sets that a package ships."""

import gzip
import importlib.util
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch2rust.course import Course
from torch2rust.errors import BookError
from torch2rust.files import file_sha256, locked, read_toml, write_atomically


@dataclass(frozen=True)
class Pin:
    origin: dict[str, Any]
    """`repo` and `revision`, or `package` and `folder`."""
    file: str
    sha256: str


def pin(course: Course, name: str) -> Pin:
    model, _, file = name.partition("/")
    origin = dict(read_toml(course.root / "models.toml").get(model, {}))
    sha256 = origin.pop("files", {}).get(file)
    if not sha256 or set(origin) not in ({"repo", "revision"}, {"package", "folder"}):
        raise BookError(f"models.toml does not pin {name!r}. Add its repo, revision and SHA-256.")
    return Pin(origin, file, sha256)


def file_names(course: Course, model: str) -> list[str]:
    files = read_toml(course.root / "models.toml").get(model, {}).get("files")
    if not files:
        raise BookError(f"models.toml pins no file of {model!r}. Add the model there.")
    return [f"{model}/{file}" for file in files]


def fetch(course: Course, name: str) -> Path:
    """The file's path. Touches the network only when a hub file is not there yet."""
    pinned, path = pin(course, name), course.models / name
    if not path.exists():
        with locked(course.models / "download.lock"):
            if not path.exists():
                (_download if "repo" in pinned.origin else _unpack)(pinned, path)
    if file_sha256(path) != pinned.sha256:
        raise BookError(
            f"{course.show(path)} is not the file that models.toml pins: it is truncated, or from "
            "another revision. Move it away, and it will be fetched again."
        )
    return path


def _unpack(pinned: Pin, path: Path) -> None:
    spec = importlib.util.find_spec(pinned.origin["package"])
    if not spec or not spec.origin:
        raise BookError(
            f"{pinned.origin['package']} ships {pinned.file}. Run `make book` to get it."
        )
    packed = Path(spec.origin).parent / pinned.origin["folder"] / f"{pinned.file}.gz"
    write_atomically(path, gzip.decompress(packed.read_bytes()))


def _download(pinned: Pin, path: Path) -> None:
    from huggingface_hub import hf_hub_download

    repo, revision = pinned.origin["repo"], pinned.origin["revision"]
    print(f"Downloading {pinned.file} of {repo}", file=sys.stderr)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".download-") as folder:
        try:
            got = hf_hub_download(repo, pinned.file, revision=revision, local_dir=folder)
        except Exception as error:  # The hub client and its HTTP library share no base error.
            raise BookError(
                f"Cannot download {pinned.file} of {repo} ({type(error).__name__}: "
                f"{str(error).strip()}).\nCheck the network, set HF_ENDPOINT to a mirror, or copy "
                f"the file of revision {revision} to {path}. "
                "Notebooks of chapters that use no model still run."
            ) from None
        Path(got).replace(path)
