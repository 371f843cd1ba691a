"""What a chapter's cells import. docs/writing-a-chapter.md describes each name."""

from torch2rust.cells.display import T, glue
from torch2rust.cells.inputs import fixture, formula, model_file, model_folder
from torch2rust.cells.plots import COLORS, flow, plot
from torch2rust.cells.runs import Failure, PerDevice, Run, per_device, rust
from torch2rust.cells.tables import table
from torch2rust.compare.claims import agree, differ, gap, holds, identical, raises, says
from torch2rust.compare.distributions import Histogram, departs, follows, normal, uniform
from torch2rust.compare.tolerance import rounding

__all__ = [
    "COLORS",
    "Failure",
    "Histogram",
    "PerDevice",
    "Run",
    "T",
    "agree",
    "departs",
    "differ",
    "fixture",
    "flow",
    "follows",
    "formula",
    "gap",
    "glue",
    "holds",
    "identical",
    "model_file",
    "model_folder",
    "normal",
    "per_device",
    "plot",
    "raises",
    "rounding",
    "rust",
    "says",
    "table",
    "uniform",
]
