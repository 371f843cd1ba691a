"""The main line's model and data, the twins of `mlp.rs` in each Rust library."""

import torch
from torch import nn

from torch2rust.cells.inputs import formula


class Mlp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc1 = nn.Linear(4, 8)
        self.fc2 = nn.Linear(8, 3)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.fc2(self.fc1(x).relu())
        return logits


def fixed_mlp() -> Mlp:
    model = Mlp()
    fixed = enumerate(model.state_dict().items(), 1)
    model.load_state_dict({name: formula(*p.shape, seed=seed) for seed, (name, p) in fixed})
    return model


def samples() -> torch.Tensor:
    return formula(4, 4, seed=5)


def labels() -> torch.Tensor:
    return torch.tensor([0, 2, 1, 2])
