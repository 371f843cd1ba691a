"""The inputs that Python and Rust share."""

import math
from pathlib import Path

import torch

from torch2rust import models
from torch2rust.course import Course
from torch2rust.snippets.fingerprint import fixture_path


def formula(*shape: int, seed: int) -> torch.Tensor:
    """Fixed f32 numbers in [-0.5, 0.5), bit for bit those of `probe::formula`."""
    prime = 65521
    k = (torch.arange(math.prod(shape)) + 7919 * seed) % prime
    return (((k**3 + 9973 * k) % prime).double() / prime - 0.5).float().reshape(shape)


def fixture(name: str) -> Path:
    """The path of a file in rust_snippets/fixtures."""
    path = fixture_path(Course.find(), name)
    path.open("rb").close()  # The build sees what Python opens, and not what safetensors does.
    return path


def model_file(name: str) -> Path:
    """The path of a file in models.toml, such as "smollm2/config.json", fetched if need be."""
    return models.fetch(Course.find(), name)


def model_folder(model: str) -> Path:
    """The folder with all of a model's pinned files, for `from_pretrained`."""
    course = Course.find()
    for name in models.file_names(course, model):
        models.fetch(course, name)
    return course.models / model
