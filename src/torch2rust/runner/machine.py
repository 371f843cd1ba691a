"""Names the machine in a record, and keeps its paths out of one."""

import os
import platform
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

_NOISE = [
    (re.compile(r"\S*[/\\]rustlib[/\\]src[/\\]rust[/\\]|/rustc/[0-9a-f]{40}[/\\]"), ""),
    (re.compile(r"(thread '[^']*') \(\d+\)"), r"\1"),
    (re.compile(r"^note: run with `RUST_BACKTRACE=1`.*\n", re.MULTILINE), ""),
]


def cpu_name() -> str:
    if sys.platform == "darwin":
        command = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.check_output(command, encoding="utf-8").strip()
    if sys.platform == "linux":
        named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8"))
        return named[1] if named else platform.machine()
    return platform.processor()


def os_name() -> str:
    return f"{platform.system().replace('Darwin', 'macOS')} {platform.machine()}"


@cache
def _crate_folders() -> list[str]:
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    return [f"{folder}{os.sep}" for folder in home.glob("registry/src/*")]


def scrub(text: str, places: dict[Path, str]) -> str:
    """Replaces each of `places` by its name, and drops what differs from run to run."""
    for registry in _crate_folders():
        text = text.replace(registry, "")
    for path in sorted(places, key=lambda path: -len(str(path))):
        text = text.replace(str(path), places[path])
    for pattern, replacement in _NOISE:
        text = pattern.sub(replacement, text)
    return text
