"""The commands around the build: setting up, and the preview."""

import re
import subprocess
import sys
from urllib.request import urlopen

from minicourse import PAGE, REAL, MiniCourse

from torch2rust.processes import kill_tree


def test_outside_a_course_it_says_where_to_run(tmp_path):
    assert "Run this inside the course's folder" in MiniCourse(tmp_path).fails("build")


def test_too_old_a_python_is_named_before_anything_is_made(tmp_path):
    script = str(REAL.root / "scripts/make_venv.py")
    pretend = "import runpy, sys; sys.version_info = (3, 9); "
    pretend += f"runpy.run_path({script!r}, run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", pretend], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "needs Python 3.11 or newer; this is 3.9" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_preview_follows_a_save_and_outlives_a_fault(mini: MiniCourse):
    server = mini.start("serve", "--port", "0")

    def page_after_next_build() -> str:
        line = next(line for line in server.stdout if line.startswith("Serving"))
        with urlopen(re.search(r"http\S+", line)[0] + "part/demo.html") as response:
            return response.read().decode()

    try:
        assert "标签是 plain" in page_after_next_build()
        mini.append(PAGE, "\n{glue}`nothing`\n")
        assert "标签是 plain" in page_after_next_build()
        mini.replace(PAGE, "{glue}`nothing`", "改好了。")
        assert "改好了" in page_after_next_build()
    finally:
        kill_tree(server.pid)
        server.communicate()
