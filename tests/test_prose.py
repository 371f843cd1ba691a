"""The book's own sources, against the rules in docs/writing-a-chapter.md."""

import re
from collections import defaultdict
from collections.abc import Iterator

import pytest
from minicourse import REAL

from torch2rust.chapters.blocks import Prose, walk
from torch2rust.chapters.source import Page, read_book

CHAPTERS = read_book(REAL)
GLOSSARY = "appendix/glossary"
PAGES = [page for c in CHAPTERS if c.name != GLOSSARY for page in c.pages.values()]
HAN = r"[\u4e00-\u9fff]"


def lines(page: Page) -> Iterator[tuple[str, str]]:
    """Each line of prose with its place. Code, glue and link targets become a section sign."""
    for block in walk(page.blocks):
        if isinstance(block, Prose):
            for number, line in enumerate(block.text.split("\n"), block.line):
                yield f"{page.place}:{number}", re.sub(r"(\{glue\})?`[^`]*`|\]\(.*?\)", "§", line)


def found(pattern: str) -> list[str]:
    return [
        f"{place}: {match[0]}"
        for page in PAGES
        for place, line in lines(page)
        for match in re.finditer(pattern, line)
    ]


def test_chapters_use_the_terms_of_the_glossary():
    text = (REAL.book("zh") / f"{GLOSSARY}.md").read_text(encoding="utf-8")
    rows = [line.split("|")[1:-1] for line in text.split("\n") if line.startswith("| ")][1:]
    rejected = [word for row in rows for word in row[3].strip().split("、") if word]
    assert len(rejected) > 10
    assert found("|".join(rejected)) == []
    unused = [term for row in rows if not found(term := row[0].strip())]
    assert unused == []


@pytest.mark.parametrize(
    "pattern",
    [
        pytest.param("本章将|本节将|值得注意的是|综上所述|总的来说|强大|优雅|进行", id="filler"),
        pytest.param(rf"{HAN}[A-Za-z0-9]|[A-Za-z0-9]{HAN}", id="no space beside Latin text"),
        pytest.param(r"\d\.\d+e-\d|\d\.\d{4}", id="a typed measurement"),
    ],
)
def test_the_prose_is_free_of(pattern):
    assert found(pattern) == []


def test_a_paragraph_is_one_line():
    broken = [
        f"{page.place}:{block.line}"
        for page in PAGES
        for block in walk(page.blocks)
        if isinstance(block, Prose) and re.search(rf"^[^#|(\n].*\n{HAN}", block.text, re.MULTILINE)
    ]
    assert broken == []


def test_no_sentence_stands_in_two_chapters():
    places = defaultdict(dict)
    for page in PAGES:
        for place, line in lines(page):
            for sentence in re.split("[。？！]", line):
                if len(re.findall(HAN, sentence)) >= 12:
                    places[sentence.strip()][page.name] = place
    assert {text: [*at.values()] for text, at in places.items() if len(at) > 1} == {}


def test_every_chapter_makes_claims():
    claim = re.compile(r"\b(agree|differ|identical|holds|follows|says)\(")
    teaching = [c for c in CHAPTERS if c.name != "index" and not c.name.startswith("appendix/")]
    assert [c.name for c in teaching if not any(claim.search(x.source) for x in c.cells)] == []


def test_records_and_fixtures_stay_small_and_name_no_machine():
    files = [
        p for folder in (REAL.records, REAL.fixtures) for p in folder.rglob("*") if p.is_file()
    ]
    assert sum(path.stat().st_size for path in files) < 15_000_000
    published = [*REAL.records.rglob("*.json"), *(REAL.root / "notebooks").rglob("*.ipynb")]
    machine = re.compile(
        r"(?<![\w.+/])/(home|root|Users|tmp|work)/|\.cargo/registry|site-packages/"
    )
    assert [REAL.show(p) for p in published if machine.search(p.read_text("utf-8"))] == []
