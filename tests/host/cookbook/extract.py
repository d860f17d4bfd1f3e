"""Writes, as C, the README's example and a table of the cookbook's recipes with their recorded results."""

import ast
import json
import re
import sys
from pathlib import Path

from page import HERE, RECORDED, Recipe, recipes

TYPES = {"float32": ("float", "WK_F32"), "int64": ("int64_t", "WK_I64"), "int8": ("int8_t", "WK_I8")}
recorded = json.loads(RECORDED.read_text())


def array(element: str, items: list[float]) -> str:
    return f"(const {element}[]){{{', '.join(map(repr, items))}}}"


def operand(name: str, base: str, shape: list[int], strides: list[int] | None, offset: int) -> str:
    dtype, _, values = recorded["inputs"][base]
    element, wk_dtype = TYPES[dtype]
    layout = f"{len(shape)}, {array('int64_t', shape)}, {array('int64_t', strides) if strides else 'NULL'}"
    data = array(element, values if element == "float" else [int(value) for value in values])
    return f'{{{{"{name}", NULL, {wk_dtype}, {layout}}}, {data}, {len(values)}, {offset}}}'


def row(recipe: Recipe) -> str:
    if recipe.pytorch not in recorded["results"]:
        sys.exit(f"nothing is recorded for '{recipe.pytorch}': run {HERE / 'record.py'}")
    words = set(re.findall(r"\w+", recipe.program))
    inputs = recorded["inputs"].items()
    operands = [operand(name, name, shape, None, 0) for name, (_, shape, _) in inputs if name in words]
    for view in recipe.views:
        name, base, layout = re.fullmatch(r"(\w+) = view\((\w+), (.*)\)", view).groups()
        operands.append(operand(name, base, *ast.literal_eval(layout)))
    expected = recorded["results"][recipe.pytorch]
    names = f"{json.dumps(recipe.pytorch)}, {json.dumps(recipe.program)}"
    results = f"{len(expected)}, {array('double', expected)}"
    return f"{{{names}, {results}, {len(operands)}, {{{', '.join(operands)}}}}},\n"


example = re.search(r"```c\n(.*?)```", (HERE.parents[2] / "README.md").read_text(), re.S)
Path(sys.argv[1]).write_text(example[1])
Path(sys.argv[2]).write_text(
    '#include "recipe.h"\nconst recipe recipes[] = {\n'
    + "".join(map(row, recipes()))
    + "};\nconst size_t recipe_count = sizeof recipes / sizeof *recipes;\n"
)
