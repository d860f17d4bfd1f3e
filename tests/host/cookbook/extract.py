"""Writes, as C, the README's example and a table of the cookbook's recipes with their recorded results."""

import json
import re
import sys
from pathlib import Path

from page import HERE, RECORDED, VARIATIONS, VARIED, Recipe, listings, recipes

TYPES = {"float32": ("float", "WK_F32"), "int64": ("int64_t", "WK_I64"), "int8": ("int8_t", "WK_I8")}
recorded = json.loads(RECORDED.read_text())


def array(element: str, items: list[float]) -> str:
    numbers = ", ".join(map(repr, items)).replace("inf", "INFINITY").replace("nan", "NAN")
    return f"(const {element}[]){{{numbers}}}"


def operand(name: str) -> str:
    dtype, shape, values = recorded["inputs"][name]
    element, wk_dtype = TYPES[dtype]
    tensor = f'{{"{name}", NULL, {wk_dtype}, {len(shape)}, {array("int64_t", shape)}}}'
    data = array(element, values if element == "float" else [int(value) for value in values])
    return f"{{{tensor}, {data}, {len(values)}, {int(name in VARIED)}}}"


def row(recipe: Recipe) -> str:
    if recipe.pytorch not in recorded["results"]:
        sys.exit(f"nothing is recorded for '{recipe.pytorch}': run {HERE / 'record.py'}")
    words = set(re.findall(r"\w+", recipe.program))
    operands = [operand(name) for name in recorded["inputs"] if name in words]
    recorded_outcomes = zip(VARIATIONS.items(), recorded["results"][recipe.pytorch], strict=True)
    outcomes = ", ".join(
        f'{{"{name}", {factor}, {constant}, {len(expected)}, {array("double", expected)}}}'
        for (name, (factor, constant)), expected in recorded_outcomes
    )
    names = f"{json.dumps(recipe.pytorch)}, {json.dumps(recipe.program)}"
    return f"{{{names}, {{{outcomes}}}, {len(operands)}, {{{', '.join(operands)}}}}},\n"


example = re.search(r"```c\n(.*?)```", (HERE.parents[2] / "README.md").read_text(), re.S)
Path(sys.argv[1]).write_text(example[1])
Path(sys.argv[2]).write_text(
    '#include <math.h>\n#include "recipe.h"\nconst recipe recipes[] = {\n'
    + "".join(map(row, recipes()))
    + "};\nconst size_t recipe_count = sizeof recipes / sizeof *recipes;\n"
    + "".join(f"const char {name}_program[] = {json.dumps(text)};\n" for name, text in listings().items())
)
