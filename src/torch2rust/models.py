"""The hub files pinned in models.toml."""

import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from torch2rust.course import Course
from torch2rust.errors import BookError
from torch2rust.files import file_sha256, locked, read_toml


@dataclass(frozen=True)
class Pin:
    repo: str
    revision: str
    file: str
    sha256: str


def pin(course: Course, name: str) -> Pin:
    model, _, file = name.partition("/")
    try:
        entry = read_toml(course.root / "models.toml")[model]
        return Pin(entry["repo"], entry["revision"], file, entry["files"][file])
    except KeyError:
        raise BookError(
            f"models.toml does not pin {name!r}. Add its repo, revision and SHA-256 there."
        ) from None


def file_names(course: Course, model: str) -> list[str]:
    files = read_toml(course.root / "models.toml").get(model, {}).get("files")
    if not files:
        raise BookError(f"models.toml pins no file of {model!r}. Add the model there.")
    return [f"{model}/{file}" for file in files]


def fetch(course: Course, name: str) -> Path:
    """The file's path. Touches the network only when the file is not there yet."""
    pinned, path = pin(course, name), course.models / name
    if not path.exists():
        with locked(course.models / "download.lock"):
            if not path.exists():
                _download(pinned, path)
    if file_sha256(path) != pinned.sha256:
        raise BookError(
            f"{course.show(path)} is not the file that models.toml pins: it is truncated, or from "
            "another revision. Move it away, and it will be downloaded again."
        )
    return path


def _download(pinned: Pin, path: Path) -> None:
    from huggingface_hub import hf_hub_download

    print(f"Downloading {pinned.file} of {pinned.repo}", file=sys.stderr)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".download-") as folder:
        try:
            got = hf_hub_download(
                pinned.repo, pinned.file, revision=pinned.revision, local_dir=folder
            )
        except Exception as error:  # The hub client and its HTTP library share no base error.
            raise BookError(
                f"Cannot download {pinned.file} of {pinned.repo} ({type(error).__name__}: "
                f"{str(error).strip()}).\nCheck the network, set HF_ENDPOINT to a mirror, or copy "
                f"the file of revision {pinned.revision} to {path}. "
                "Notebooks of chapters that use no model still run."
            ) from None
        Path(got).replace(path)
