"""What a second build runs again, and what always reaches the page."""

import re
import shutil

from minicourse import ENGLISH, PAGE, REAL, RECORD, RUST, MiniCourse

from torch2rust.chapters import worker

OTHER = "book/zh/part/other.md"


def chapters_run(mini: MiniCourse) -> list[str]:
    return re.findall(r"^running (\S+)", mini.passes("build"), re.MULTILINE)


def test_an_edit_of_prose_runs_no_cell(mini: MiniCourse):
    mini.append(PAGE, "\n新的一句。\n")
    assert chapters_run(mini) == []
    assert "新的一句" in mini.html()


def test_a_changed_record_runs_only_its_readers_and_reaches_both_editions(mini: MiniCourse):
    mini.replace(RECORD, "plain", "changed")
    assert chapters_run(mini) == [PAGE]
    assert "标签是 changed" in mini.html()
    assert "The label is changed" in mini.html("en/part/demo")


def test_a_course_inside_the_model_folder_still_follows_its_records(mini: MiniCourse):
    around = {"TORCH2RUST_MODELS": str(mini.root.parent)}
    shutil.rmtree(mini.root / "_build")
    mini.passes("build", **around)
    mini.replace(RECORD, "plain", "changed")
    mini.passes("build", **around)
    assert "标签是 changed" in mini.html()


def test_an_edit_of_the_library_reaches_its_listing(mini: MiniCourse):
    library = "rust_snippets/candle/src/mlp.rs"
    mini.append(PAGE, "\n```{listing} candle/src/mlp/model\n```\n")
    mini.passes("build")
    mini.replace(library, "pub struct Mlp {", "pub struct Mlp { // edited")
    mini.passes("build")
    assert "// edited" in mini.html()


def test_a_module_that_a_cell_imports_is_followed(mini: MiniCourse):
    mini.write("helpers/word.py", "WORD = 'first'\n")
    cell = f"import sys; sys.path.append({str(mini.root / 'helpers')!r})\nimport word; word.WORD"
    mini.append(OTHER, f"\n```{{code-cell}} python\n:name: word\n{cell}\n```\n")
    mini.passes("build", PYTHONDONTWRITEBYTECODE="")
    mini.write("helpers/word.py", "WORD = 'the second'\n")
    assert chapters_run(mini) == [OTHER]
    assert "the second" in mini.html("part/other")


def test_a_chapter_sees_no_state_of_another(mini: MiniCourse):
    leak = (
        "import os, torch\n"
        "assert not hasattr(torch, 'leak') and not os.path.exists('leak')\n"
        "torch.leak = open('leak', 'w')"
    )
    # More chapters than run at once, so that a reused process would be noticed.
    for number in range(worker.MOST_AT_ONCE + 1):
        page = f"# 第 {number} 章\n\n```{{code-cell}} python\n:name: leak\n{leak}\n```\n"
        mini.write(f"book/zh/part/leak{number}.md", page)
        mini.append("_toc.yml", f"      - file: part/leak{number}\n")
    assert len(chapters_run(mini)) == worker.MOST_AT_ONCE + 1
    assert "第 0 章" in mini.html()


def test_a_deleted_page_is_written_again(mini: MiniCourse):
    mini.passes("build")
    (mini.root / "_build/html/part/demo.html").unlink()
    mini.passes("build")
    assert "标签是 plain" in mini.html()


def test_one_execution_gives_each_edition_its_own_labels(built: MiniCourse):
    assert "<caption>误差</caption>" in built.html()
    english = built.html("en/part/demo")
    assert "<caption>Errors</caption>" in english
    assert 'href="../../part/other.html#other"' in english


def test_files_as_windows_saves_them_give_the_same_page_in_any_locale(mini, built):
    for name in (PAGE, ENGLISH, RUST, RECORD, "_toc.yml", "rust_snippets/Cargo.toml"):
        text = mini.read(name).replace("\n", "\r\n")
        (mini.root / name).write_bytes(text.encode("utf-8-sig"))
    shutil.rmtree(mini.root / "_build")
    mini.passes("build", LC_ALL="C", LANG="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert mini.html() == built.html()


def test_two_builds_at_once_both_succeed(mini: MiniCourse):
    shutil.rmtree(mini.root / "_build")
    builds = [mini.start("build") for _ in range(2)]
    outputs = [build.communicate()[0] for build in builds]
    assert [build.returncode for build in builds] == [0, 0], outputs
    assert "".join(outputs).count(f"running {PAGE}") == 1
    assert "标签是 plain" in mini.html()


def test_without_fork_as_on_macos_and_windows_the_page_is_the_same(mini, built, tmp_path):
    package = shutil.copytree(REAL.root / "src/torch2rust", tmp_path / "src/torch2rust")
    MiniCourse(package).replace("processes.py", 'sys.platform == "linux"', "False")
    shutil.rmtree(mini.root / "_build")
    mini.passes("build", PYTHONPATH=str(package.parent))
    assert mini.html() == built.html()


def test_the_book_builds_with_no_rust(mini: MiniCourse, tmp_path):
    shutil.rmtree(mini.root / "_build")
    mini.passes("build", PATH=str(tmp_path))
    assert "doubled" in mini.html()
