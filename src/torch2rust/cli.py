"""The `torch2rust` command. Each subcommand imports only what it needs, so it starts at once."""

import argparse
import io
import sys
from collections.abc import Sequence

from torch2rust.course import DEVICE_NAMES, Course
from torch2rust.errors import BookError

TIME_LIMIT = 120.0


def _seconds(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError("give a number of seconds above 0")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="torch2rust", description="From PyTorch to Rust")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("build", help="run the PyTorch cells, check every claim, write the site")
    record = commands.add_parser("record", help="run snippets whose record is missing or stale")
    record.add_argument("--device", choices=list(DEVICE_NAMES), default="cpu")
    record.add_argument("--force", action="store_true", help="run those with fresh records too")
    verify = commands.add_parser("verify", help="run snippets again; check the claims on them")
    for command in (record, verify):
        command.add_argument(
            "names", nargs="*", metavar="NAME", help="a framework, chapter or snippet; default: all"
        )
        command.add_argument(
            "--timeout",
            type=_seconds,
            default=TIME_LIMIT,
            metavar="SECONDS",
            help="how long one snippet may run (default: %(default)g)",
        )
    commands.add_parser("notebooks", help="write notebooks/, keeping any that you edited")
    serve = commands.add_parser("serve", help="preview the site, and rebuild it on save")
    serve.add_argument("--port", type=int, default=8000)
    commands.add_parser("test-rust", help="run rustfmt, clippy and the Rust libraries' tests")
    return parser


def _run(args: argparse.Namespace, course: Course) -> None:
    match args.command:
        case "build":
            from torch2rust.site.build import build

            build(course)
        case "record":
            from torch2rust.records.recorder import record

            record(course, args.names, args.device, force=args.force, time_limit=args.timeout)
        case "verify":
            from torch2rust.records.verify import verify

            verify(course, args.names, time_limit=args.timeout)
        case "notebooks":
            from torch2rust.chapters.notebooks import export

            export(course)
        case "serve":
            from torch2rust.site.serve import serve

            serve(course, args.port)
        case "test-rust":
            from torch2rust.runner.cargo import check_workspace

            check_workspace(course)


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Chinese, in any locale.
    try:
        _run(args, Course.find())
    except (BookError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
