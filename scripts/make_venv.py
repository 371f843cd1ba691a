"""Make .venv from requirements.lock. Run it from the course's root with any Python."""

import os
import subprocess
import sys
import venv
from pathlib import Path

OLDEST_PYTHON = (3, 11)
UV = "uv==0.14.0"
VENV = Path(".venv")
STAMP = VENV / "installed"
READABLE = "The notebooks in notebooks/ hold their outputs, and can be read as they are."
SOURCES = (Path("requirements.lock"), Path("pyproject.toml"))


def pip_mirror(python: str) -> "dict[str, str]":
    """uv ignores pip's settings, which is where readers keep their mirror."""
    asked = subprocess.run(
        [python, "-m", "pip", "config", "get", "global.index-url"], capture_output=True, text=True
    )
    index = os.environ.get("PIP_INDEX_URL") or asked.stdout.strip()
    return {"UV_DEFAULT_INDEX": index} if index else {}


def install() -> None:
    python = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    if not STAMP.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    subprocess.run([python, "-m", "pip", "install", "--quiet", UV], check=True)
    # As constraints, so that UV_TORCH_BACKEND=cpu leaves out the CUDA libraries.
    packages = ["--constraint", "requirements.lock", "--editable", ".[dev]"]
    subprocess.run(
        [python, "-m", "uv", "pip", "install", "--python", python, "--compile-bytecode", *packages],
        check=True,
        env={**pip_mirror(python), **os.environ},
    )
    STAMP.touch()


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            "The book needs Python {}.{} or newer; this is {}.{}. Name a newer one, as in "
            "`make PYTHON=python3.11`.\n{}".format(*OLDEST_PYTHON, *sys.version_info[:2], READABLE)
        )
    VENV.mkdir(exist_ok=True)
    with (VENV / "install.lock").open("w") as lock:
        if sys.platform != "win32":  # Only make starts two of these at once.
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        if STAMP.exists() and all(s.stat().st_mtime <= STAMP.stat().st_mtime for s in SOURCES):
            return
        try:
            install()
        except subprocess.CalledProcessError:
            sys.exit(
                "Could not install the Python packages (the cause is above). The first install "
                "needs a network, or a mirror named in PIP_INDEX_URL. On Debian it needs "
                "python3-venv too.\n" + READABLE
            )


if __name__ == "__main__":
    main()
