"""Drives `torch2rust` on a scratch course, as a user would."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from torch2rust.course import Course

REAL = Course.find()

RUST = "rust_snippets/candle/examples/demo.rs"
PAGE = "book/zh/part/demo.md"
ENGLISH = "book/en/part/demo.md"
RECORDS = "rust_snippets/recorded/candle/demo"
RECORD = f"{RECORDS}/double.cpu.json"


@dataclass(frozen=True)
class MiniCourse:
    root: Path

    @classmethod
    def create(cls, root: Path) -> "MiniCourse":
        others = shutil.ignore_patterns("target", "recorded", "examples", "fixtures")
        shutil.copytree(REAL.rust, root / "rust_snippets", ignore=others)
        shutil.copytree(REAL.root / "book/_static", root / "book/_static")
        shutil.copy(REAL.root / "_config.yml", root)
        shutil.copytree(REAL.root / "tests/data/course", root, dirs_exist_ok=True)
        (root / "toc.yml").rename(root / "_toc.yml")  # Or it would be found as a course.
        return cls(root)

    @property
    def course(self) -> Course:
        return Course(self.root)

    def start(self, *args: str, program: str = "torch2rust", **env: str) -> subprocess.Popen[str]:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TORCH2RUST_")}
        return subprocess.Popen(
            [Path(sys.executable).with_name(program), *args],
            cwd=self.root,
            env=inherited | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )

    def passes(self, *args: str, **env: str) -> str:
        process = self.start(*args, **env)
        output = process.communicate()[0]
        assert process.returncode == 0, output
        return output

    def fails(self, *args: str, **env: str) -> str:
        process = self.start(*args, **env)
        output = process.communicate()[0]
        assert process.returncode == 1, output
        assert "Traceback" not in output, output
        return output

    def read(self, name: str) -> str:
        return (self.root / name).read_text(encoding="utf-8")

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def append(self, name: str, text: str) -> None:
        self.write(name, self.read(name) + text)

    def replace(self, name: str, old: str, new: str) -> None:
        text = self.read(name)
        assert old in text
        self.write(name, text.replace(old, new, 1))

    def edit_json(self, name: str, change: Callable[[dict], object]) -> None:
        document = json.loads(self.read(name))
        change(document)
        self.write(name, json.dumps(document))

    def add_snippet(self, entry: str, body: str) -> None:
        name = entry.partition(":")[0]
        hidden = "#[cfg(false)]\n" if "compile_error" in entry else ""
        function = f"{hidden}fn {name}(device: &Device) -> probe::Result {{\n{body}\nOk(())\n}}\n"
        self.replace(RUST, "probe::snippets! {", f"{function}\nprobe::snippets! {{\n    {entry},")

    def html(self, name: str = "part/demo") -> str:
        return self.read(f"_build/html/{name}.html")

    def snapshot(self, folder: str = "rust_snippets/recorded") -> dict[Path, tuple[bytes, int]]:
        files = [path for path in (self.root / folder).rglob("*") if path.is_file()]
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}
