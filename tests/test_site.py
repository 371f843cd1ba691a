"""The built pages, in Chromium."""

import shutil
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from minicourse import REAL, MiniCourse
from playwright.sync_api import expect, sync_playwright

from torch2rust.chapters.dialects import html_path
from torch2rust.chapters.source import read_book

PAGES = [html_path(page) for chapter in read_book(REAL) for page in chapter.pages.values()]
SITE = REAL.build / "html"
PROSE = """() => {
    const article = document.querySelector("article").cloneNode(true);
    article.querySelectorAll("pre, code, samp").forEach(node => node.remove());
    return article.textContent;
}"""


@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") or shutil.which("google-chrome")
    if not found:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def phone(browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    yield page
    page.close()


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_on_a_phone_and_calls_no_other_host(phone, name):
    faults = []
    phone.on("pageerror", lambda error: faults.append(str(error)))
    phone.on("requestfailed", lambda request: faults.append(request.url))
    phone.route("http*://**", lambda route: route.abort())
    phone.goto((SITE / name).as_uri())
    assert faults == []
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    assert [mark for mark in ("**", "{glue}", ":::", "`") if mark in phone.evaluate(PROSE)] == []
    for address in phone.eval_on_selector_all("article a[href]", "all => all.map(a => a.href)"):
        link = urlparse(address)
        if link.scheme == "file":
            target = Path(url2pathname(link.path)).read_text(encoding="utf-8")
            assert not link.fragment or f'id="{link.fragment}"' in target, address


def test_the_menu_opens_on_a_phone(phone):
    phone.goto((SITE / "index.html").as_uri())
    phone.locator("button.primary-toggle:visible").first.click()
    phone.locator("dialog[open] a", has_text="定义模型").click()
    assert phone.url.endswith("model/define_model.html")


@pytest.mark.parametrize(
    ("query", "title"),
    [("自动微分", "自动微分"), ("绑定权重", "参数、登记与遍历"), ("ModuleDict", "定义模型")],
)
def test_search_finds_chinese_and_english(phone, query, title):
    phone.goto(f"{(SITE / 'search.html').as_uri()}?q={query}")
    expect(phone.locator("#search-results li > a", has_text=title).first).to_be_visible()


def test_a_programs_markup_shows_as_text(phone, built: MiniCourse):
    phone.goto((built.root / "_build/html/part/other.html").as_uri())
    text = "<script>window.ran = 1</script> `code` **bold** {glue}`x` [a](#b)"
    assert phone.evaluate("window.ran") is None
    # Printed by Python, twice in the table, glued, and printed by Rust.
    assert phone.locator("article").text_content().count(text) == 5
    printed = phone.locator("details .rust-output pre").text_content()
    assert printed.strip() == f"```\n:::\n{text}\n````\n:::::\n</details>"
