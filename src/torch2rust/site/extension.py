"""The Sphinx extension: hands myst-nb pages that are already run and checked.

`torch2rust build` prepares the pages and names an edition. Under `jupyter-book build .` nobody
has, so the extension does that work itself, and builds the other editions when it is done.
"""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import SphinxError

from torch2rust.course import Course
from torch2rust.errors import BookError
from torch2rust.files import write_atomically
from torch2rust.site.build import build_editions
from torch2rust.site.edition import Edition, prepare
from torch2rust.site.search import CharacterPairs


class CheckFailedError(SphinxError):
    category = "The book does not build"


class _Build:
    course: Course
    edition: Edition

    def __init__(self) -> None:
        self.others: list[Edition] = []
        self.held = ExitStack()

    def configure(self, app: Sphinx, config: Config) -> None:
        self.course = Course.find(Path(app.srcdir))
        if config.torch2rust_edition:
            self.edition = Edition.load(self.course, config.torch2rust_edition)
        else:
            self.held.enter_context(self.course.lock())
            try:
                self.edition, *self.others = prepare(self.course).values()
            except BookError as error:
                raise CheckFailedError(str(error)) from None
        # Sphinx then neither walks .venv and target, nor puts book/zh into every address.
        app.srcdir = type(app.srcdir)(self.course.book(self.edition.language))
        toc = self.course.build / "editions" / f"{self.edition.language}.toc.yml"
        write_atomically(toc, json.dumps(self.edition.toc, ensure_ascii=False))
        config.external_toc_path = toc.as_posix()
        for name, value in self.edition.settings.items():
            config[name] = config[name] | value if isinstance(value, dict) else value
        app._init_i18n()  # Sphinx chose its own messages before the language was set.

    def keep_scratch_out_of_the_site(self, app: Sphinx) -> None:
        """myst-nb writes beside the output folder, which for English is inside the site."""
        env: Any = app.env
        scratch = self.course.build / "jupyter_execute" / self.edition.language
        env.mystnb_config = env.mystnb_config.copy(output_folder=str(scratch))

    def outdated(self, app: Sphinx, *_: object) -> set[str]:
        names = self.edition.outdated(Path(app.outdir))
        # They stay outdated until a build succeeds, so a warning is never seen only once.
        self.edition.mark_built(Path(app.outdir), but=names)
        return names

    def read(self, app: Sphinx, name: str, source: list[str]) -> None:
        source[0] = json.dumps(self.edition.pages[name])

    def finish(self, app: Sphinx, error: Exception | None) -> None:
        with self.held:
            if error:
                return
            if app._warncount:
                raise CheckFailedError("Sphinx gave the warnings above. Mend each of them.")
            self.edition.mark_built(Path(app.outdir), but=set())
            if app.builder.name == "html":
                try:
                    build_editions(self.course, self.others, Path(app.outdir), fork=False)
                except BookError as failure:
                    raise CheckFailedError(str(failure)) from None


def _labels_as_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """A Chinese heading's own anchor is `id1`, which moves when a section is added above it."""
    for section in doctree.findall(nodes.section):
        section["ids"].sort(key=lambda anchor: anchor not in section["names"][1:])


def setup(app: Sphinx) -> dict[str, Any]:
    build = _Build()
    app.add_config_value("torch2rust_edition", "", "")
    app.add_search_language(CharacterPairs)
    app.connect("config-inited", build.configure, priority=100)
    app.connect("builder-inited", build.keep_scratch_out_of_the_site, priority=900)
    app.connect("env-get-outdated", build.outdated)
    app.connect("source-read", build.read)
    app.connect("doctree-read", _labels_as_anchors, priority=100)
    app.connect("build-finished", build.finish, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
