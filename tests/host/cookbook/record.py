"""Writes recorded.json: inputs, and what PyTorch gives for each expression of the cookbook.

Run it by hand, with PyTorch 2.4 or later, after changing the page's PyTorch column.
"""

import json

import torch
from page import RECORDED, recipes


def make_inputs() -> dict[str, torch.Tensor]:
    torch.manual_seed(1)
    shapes = {"a": (3, 8), "b": (3, 8), "w": (8,), "bias": (8,), "table": (8, 4), "s": (2, 4, 4)}
    shapes |= {"x": (2, 4, 4, 4), "k": (3, 4, 1, 1)} | dict.fromkeys(["gain", "shift", "mu"], (4, 1, 1))
    return {name: torch.randint(-4500, 4500, shape) / 1000 for name, shape in shapes.items()} | {
        "variance": torch.randint(500, 4000, (4, 1, 1)) / 1000,
        "ids": torch.tensor([[5], [0], [7]]),
        "q": torch.randint(-128, 128, (3, 8), dtype=torch.int8),
    }


def values(tensor: torch.Tensor) -> list[float]:
    return [float(f"{value:.7g}") for value in tensor.double().flatten().tolist()]


def lines(entries: dict[str, object]) -> str:
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in entries) + "\n}"


inputs = make_inputs()
scope = {"torch": torch, "F": torch.nn.functional} | inputs
given = {name: [str(t.dtype).removeprefix("torch."), t.shape, values(t)] for name, t in inputs.items()}
results = {recipe.pytorch: values(eval(recipe.pytorch, scope)) for recipe in recipes()}
RECORDED.write_text(
    f'{{"pytorch": "{torch.__version__}",\n"inputs": {lines(given)},\n"results": {lines(results)}}}\n'
)
