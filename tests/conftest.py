"""A small course of our own, recorded and built once, and copied for each test that changes it."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from minicourse import REAL, MiniCourse

from torch2rust.runner.cargo import target_folder

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# Every copy uses the dependencies that the book has compiled.
os.environ["CARGO_TARGET_DIR"] = str(target_folder(REAL))


@pytest.fixture(scope="session")
def built(tmp_path_factory: pytest.TempPathFactory) -> MiniCourse:
    """Not to be changed."""
    course = MiniCourse.create(tmp_path_factory.mktemp("built") / "course")
    course.passes("record")
    course.passes("build")
    return course


@pytest.fixture
def mini(built: MiniCourse, tmp_path: Path) -> MiniCourse:
    root = tmp_path / "我的 课程"
    shutil.copytree(built.root, root)
    return MiniCourse(root)
