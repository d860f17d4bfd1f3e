"""Writes recorded.json: inputs, and what PyTorch gives for each expression of the cookbook.

Run it by hand, with PyTorch 2.4 or later, after changing the page's PyTorch column.
"""

import json

import torch
from page import RECORDED, VARIATIONS, VARIED, recipes


def make_inputs() -> dict[str, torch.Tensor]:
    torch.manual_seed(1)
    shapes = {"a": (3, 8), "b": (3, 8), "w": (8,), "bias": (8,), "table": (8, 4), "s": (2, 4, 4)}
    shapes |= {"x": (2, 4, 4, 4), "k": (3, 4, 1, 1)} | dict.fromkeys(["gain", "shift", "mu"], (4, 1, 1))
    return {name: torch.randint(-4500, 4500, shape) / 1000 for name, shape in shapes.items()} | {
        "variance": torch.randint(500, 4000, (4, 1, 1)) / 1000,
        "ids": torch.tensor([[5], [0], [7]]),
        "q": torch.randint(-128, 128, (3, 8), dtype=torch.int8),
        "labels": torch.tensor([[5], [-100], [7]]),
        "taps": torch.randint(-4500, 4500, (4, 3, 3)) / 1000,
    }


def values(tensor: torch.Tensor) -> list[float]:
    return [float(f"{value:.7g}") for value in tensor.float().flatten().tolist()]


def outcomes(expression: str, given: dict[str, torch.Tensor]) -> list[list[float]]:
    """One list for each variation. Where all its values are equal, it has only one."""
    found = []
    for factor, constant in VARIATIONS.values():
        varied = given | {name: given[name] * factor + constant for name in VARIED}
        # In f32, PyTorch's own norms lose every digit on a large constant.
        wide = {name: t.double() if t.is_floating_point() else t for name, t in varied.items()}
        result = values(eval(expression, {"torch": torch, "F": torch.nn.functional} | wide))
        found.append(result[:1] if len(set(result)) == 1 else result)
    return found


def lines(entries: dict[str, object]) -> str:
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in entries) + "\n}"


inputs = make_inputs()
given = {name: [str(t.dtype).removeprefix("torch."), t.shape, values(t)] for name, t in inputs.items()}
results = {recipe.pytorch: outcomes(recipe.pytorch, inputs) for recipe in recipes()}
RECORDED.write_text(
    f'{{"pytorch": "{torch.__version__}",\n"inputs": {lines(given)},\n"results": {lines(results)}}}\n'
)
