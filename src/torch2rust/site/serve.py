"""`torch2rust serve`: a preview on this machine only, rebuilt on every save."""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from watchfiles import DefaultFilter, watch

from torch2rust.course import Course
from torch2rust.errors import BookError

_WATCHED = ("book", "rust_snippets", "src", "_config.yml", "_toc.yml", "models.toml")


class _Handler(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve(course: Course, port: int) -> None:
    handler = partial(_Handler, directory=str(course.build / "html"))
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    except (OSError, OverflowError) as error:
        raise BookError(f"Cannot listen on port {port} ({error}). Pick one with --port.") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    unwatched = DefaultFilter(ignore_paths=[course.rust / "target"])
    paths = [path for name in _WATCHED if (path := Path(course.root, name)).exists()]
    # The first yield comes at once, and builds what is there now.
    saves = watch(*paths, watch_filter=unwatched, yield_on_timeout=True, rust_timeout=200)
    for number, changes in enumerate(saves):
        if changes or number == 0:
            # A new process, so that an edit of the tooling counts too.
            subprocess.run([sys.executable, "-m", "torch2rust", "build"], cwd=course.root)
            print(f"Serving http://127.0.0.1:{server.server_port}/ (Ctrl-C stops)", flush=True)
