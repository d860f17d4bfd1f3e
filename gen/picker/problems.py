"""Writes seeded problems for `wavekit sweep`, each labelled with its shape family.

A shape comes at several batch sizes, which mostly share kernels. The families take turns in a shuffled
order, so any beginning of the list is a fair sample.
"""

import argparse
import math
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

SIZES = {"u8": 1, "i8": 1, "bool": 1, "f8e4m3": 1, "f16": 2, "bf16": 2, "f32": 4, "i32": 4, "f64": 8}
LEAST_BYTES, MOST_BYTES = 600_000, 200_000_000
NHWC = ":order=0,2,3,1"
REDUCTIONS = [
    "sum",
    "sum",
    "mean",
    "max",
    "min",
    "var",
    "argmax",
    "argmin",
    "logsumexp",
    "prod",
    "any",
    "all",
]
ROW_PROGRAMS = {
    "softmax": [
        "y = softmax(x, axis={a})",
        "y = log_softmax(x, axis={a})",
        "y = softmax(x * 0.25, axis={a})",
    ],
    "norm": [
        "y = x * rsqrt(mean(x * x, axis={a}) + 1e-5) * w",
        "y = (x - mean(x, axis={a})) * rsqrt(var(x, axis={a}) + 1e-6) * w",
        "t = x + r; y = t * rsqrt(mean(t * t, axis={a}) + 1e-5) * w",
        "y = x * w / max(abs(x), axis={a})",
    ],
}


@dataclass(frozen=True)
class Shape:
    """A problem's line, in which {n} is the one length that varies."""

    line: str
    bytes_per_n: int
    most_n: int = 1 << 40


class Draw(random.Random):
    def log_uniform(self, low: float, high: float) -> int:
        return round(math.exp(self.uniform(math.log(low), math.log(high))))

    def length(self, low: int, high: int) -> int:
        """As models have them: mostly a few times a power of two, and otherwise anything."""
        length = self.log_uniform(low, high)
        step = 1 << max(length.bit_length() - self.choice([1, 2, 3]), 0)
        return max(length // step * step, low) if self.random() < 0.6 else length

    def float_type(self) -> str:
        return self.choices(["f16", "bf16", "f32", "f64"], [8, 6, 6, 0.5])[0]

    def any_type(self) -> str:
        return self.choice(["u8", "f16", "f16", "bf16", "f32", "i32"])


def pointwise(draw: Draw, offsets: bool) -> Shape:
    program, names = draw.choice([
        ("a * 3", "a"), ("gelu(a)", "a"), ("tanh(a) * b", "ab"), ("a - b", "ab"), ("softplus(a)", "a"),
        ("a * b + c", "abc"), ("silu(a) * b + c * d", "abcd"),
    ])  # fmt: skip
    source = draw.choice([draw.float_type(), draw.float_type(), "i8"])
    target = draw.choice([source, source, draw.float_type(), "f8e4m3"])
    inputs = " ".join(f"{name}={source}[{{n}}]:offset={draw.randrange(8) * offsets}" for name in names)
    return Shape(f'"y = {program}" {inputs} y={target}', len(names) * SIZES[source] + SIZES[target])


def broadcast(draw: Draw, axis: str) -> Shape:
    dtype, middle, last = draw.float_type(), draw.length(2, 300), draw.length(2, 2500)
    small = {"row": f"{last}", "channel": f"{middle},1", "column": f"{{n}},{middle},1"}[axis]
    program = draw.choice(["x + w", "gelu_tanh(x * w)", "relu(x * w + v)", "sigmoid(x) * w"])
    others = " ".join(f"{name}={dtype}[{small}]" for name in "wv" if name in program)
    return Shape(
        f'"y = {program}" x={dtype}[{{n}},{middle},{last}] {others}', 2 * middle * last * SIZES[dtype]
    )


def sliced(draw: Draw) -> Shape:
    dtype, width = draw.float_type(), draw.length(3, 6000)
    view = f"{dtype}[{{n}},{width}]:strides={width * draw.choice([2, 3]) + draw.choice([0, 0, 1])},1"
    return Shape(f'"y = gelu(a) * b" a={view} b={view}', 3 * width * SIZES[dtype])


def transpose(draw: Draw, read: tuple[int, int], written: tuple[int, int]) -> Shape:
    dtype, rows, columns = draw.any_type(), draw.length(*read), draw.length(*written)
    program = draw.choice(["x", "x", "x * 2"])
    line = f'"y = {program}" x={dtype}[{{n}},{rows},{columns}]:order=0,2,1 y={dtype}'
    return Shape(line, 2 * rows * columns * SIZES[dtype])


def heads(draw: Draw) -> Shape:
    dtype, count, tokens, width = (
        draw.float_type(),
        draw.length(2, 24),
        draw.length(30, 600),
        draw.length(4, 160),
    )
    line = f'"y = x" x={dtype}[{{n}},{count},{tokens},{width}]:order=0,2,1,3'
    return Shape(line, 2 * count * tokens * width * SIZES[dtype])


def concat(draw: Draw, pieces: tuple[int, int], widths: tuple[int, int]) -> Shape:
    dtype, count = draw.any_type(), draw.log_uniform(*pieces)
    choices = [draw.length(*widths) for _ in range(draw.choice([1, 2, 3]))]
    chosen = [draw.choice(choices) for _ in range(count)]
    joined = f"concat([{', '.join(f'x{i}' for i in range(count))}], axis=1)"
    inputs = " ".join(f"x{i}={dtype}[{{n}},{width}]" for i, width in enumerate(chosen))
    program = draw.choice([joined, joined, joined, f"relu({joined})"])
    return Shape(f'"y = {program}" {inputs} y={dtype}', 2 * sum(chosen) * SIZES[dtype])


def batched_square(draw: Draw) -> Shape:
    dtype, side = draw.any_type(), draw.length(5, 260)
    return Shape(f'"y = x" x={dtype}[{{n}},{side},{side}]:order=0,2,1', 2 * side * side * SIZES[dtype])


def image(draw: Draw, low: int = 3, high: int = 1500) -> tuple[int, int]:
    """Channels, and the side of a square."""
    channels = draw.length(low, high)
    return channels, draw.length(5, max(min(1500 // math.isqrt(channels), 200), 6))


def change_of_layout(draw: Draw) -> Shape:
    (channels, side), source = image(draw), draw.choice(["u8", "f16", "bf16", "f32"])
    target = draw.float_type() if source == "u8" else source
    read, written = draw.sample(["", NHWC], 2)
    program, others = draw.choice([("x", ""), ("x * w", f" w={target}[{channels},1,1]")])
    line = f'"y = {program}" x={source}[{{n}},{channels},{side},{side}]{read}{others} y={target}{written}'
    return Shape(line, channels * side * side * (SIZES[source] + SIZES[target]))


def scaled_image(draw: Draw) -> Shape:
    (channels, side), dtype, order = image(draw), draw.float_type(), draw.choice(["", "", NHWC])
    program = draw.choice(["silu(x * w + v)", "maximum(x * w, x)", "relu(x * w + r)", "x * tanh(w) + r"])
    whole = f"{dtype}[{{n}},{channels},{side},{side}]{order}"
    others = [f"{name}={dtype}[{channels},1,1]" for name in "wv" if re.search(rf"\b{name}\b", program)]
    others += [f"r={whole}"] * ("+ r" in program)
    line = f'"y = {program}" x={whole} {" ".join(others)} y={dtype}{order}'
    return Shape(line, (2 + ("+ r" in program)) * channels * side * side * SIZES[dtype])


def update(draw: Draw) -> Shape:
    program, names, outputs = draw.choice([
        ("u = 0.9 * m + g; y = p - 0.01 * u", "mgp", 2), ("u = a + b; y = gelu(u)", "ab", 2),
        ("u = v + g * g; y = p - g * rsqrt(u + 1e-6)", "vgp", 2), ("y = where(a > b, a, c) * d", "abcd", 1),
    ])  # fmt: skip
    dtype = draw.float_type()
    inputs = " ".join(f"{name}={dtype}[{{n}}]" for name in names)
    return Shape(f'"{program}" {inputs}', (len(names) + outputs) * SIZES[dtype])


def joined_images(draw: Draw) -> Shape:
    (most, side), dtype, order = image(draw, 16, 600), draw.float_type(), draw.choice(["", NHWC])
    channels = [draw.length(max(most // 8, 1), most) for _ in range(draw.choice([2, 2, 3, 4]))]
    joined = f"concat([{', '.join(f'x{i}' for i in range(len(channels)))}], axis=1)"
    inputs = " ".join(f"x{i}={dtype}[{{n}},{c},{side},{side}]{order}" for i, c in enumerate(channels))
    line = f'"y = {draw.choice([joined, f"silu({joined})"])}" {inputs} y={dtype}{order}'
    return Shape(line, 2 * sum(channels) * side * side * SIZES[dtype])


def quantize(draw: Draw, lengths: tuple[int, int]) -> Shape:
    dtype, length = draw.choice(["f16", "bf16", "f32"]), draw.length(*lengths)
    value = draw.choice(["x", "x", "silu(x)"])
    target, most = draw.choice([("i8", 127), ("f8e4m3", 448)])
    program = f"s = max(abs({value}), axis=1) / {most}; y = {value} / s"
    return Shape(f'"{program}" x={dtype}[{{n}},{length}] s=f32 y={target}', length * (SIZES[dtype] + 1))


def attention(draw: Draw) -> Shape:
    dtype, queries, keys = draw.float_type(), draw.length(8, 200), draw.length(16, 3000)
    value, other = draw.choice([
        ("x + b", f" b={dtype}[{queries},{keys}]"), ("where(m, x, -1e4)", f" m=bool[{{n}},1,{keys}]"),
        ("where(index(x, 2) <= index(x, 1) * 8, x, -inf)", ""),
    ])  # fmt: skip
    line = f'"y = softmax({value}, axis=2)" x={dtype}[{{n}},{queries},{keys}]{other} y={dtype}'
    return Shape(line, 2 * queries * keys * SIZES[dtype])


def pooling(draw: Draw) -> Shape:
    (channels, side), dtype = image(draw, 16), draw.float_type()
    program = draw.choice([
        "y = mean(x, axis=(2, 3))", "y = max(x, axis=(2, 3))", "y = argmax(x, axis=1)",
        "a = sum(x, axis=(0, 2, 3)); b = sum(x * x, axis=(0, 2, 3))", "y = var(x, axis=(0, 2, 3))",
    ])  # fmt: skip
    line = f'"{program}" x={dtype}[{{n}},{channels},{side},{side}]{draw.choice(["", NHWC])}'
    return Shape(line, channels * side * side * SIZES[dtype])


def few_planes(draw: Draw) -> Shape:
    dtype, planes, width = draw.float_type(), draw.length(2, 8), draw.length(500, 60_000)
    op = draw.choice(["argmax", "argmin", "sum", "logsumexp"])
    line = f'"y = {op}(x, axis=1)" x={dtype}[{{n}},{planes},{width}]'
    return Shape(line, width * (planes * SIZES[dtype] + (8 if "arg" in op else SIZES[dtype])))


def layout(draw: Draw, name: str) -> tuple[list[int], tuple[int, ...], int]:
    """Lengths with 0 for the one that varies, the reduced axes, and the most that it may be."""
    length, any_n = draw.length, 1 << 40
    return {
        "tiny_rows": ([0, length(2, 16)], (1,), any_n),
        "short_rows": ([0, length(17, 160)], (1,), any_n),
        "rows": ([0, length(161, 2000)], (1,), any_n),
        "wide_rows": ([0, length(2000, 20_000)], (1,), any_n),
        "long_rows": ([0, length(20_000, 300_000)], (1,), any_n),
        "few_rows": ([0, length(8000, 3_000_000)], (1,), 200),
        "whole": ([0], (0,), any_n),
        "few_columns": ([0, length(2, 60)], (0,), any_n),
        "columns": ([0, length(61, 30_000)], (0,), any_n),
        "short_middle": ([0, length(2, 40), length(30, 30_000)], (1,), any_n),
        "long_middle": ([0, length(41, 4000), length(30, 1200)], (1,), any_n),
        "narrow_middle": ([0, length(8, 20_000), length(2, 30)], (1,), any_n),
        "outer_and_inner": ([0, length(3, 500), length(9, 4000)], (0, 2), any_n),
        "groups": ([0, length(60, 3000), length(4, 32), length(2, 40)], (1, 3), any_n),
    }[name]


def reduction(draw: Draw, kind: str, name: str) -> Shape:
    lengths, axes, most = layout(draw, name)
    dtype, elements = draw.float_type(), math.prod(length or 1 for length in lengths)
    dimensions = ",".join(str(length or "{n}") for length in lengths)
    if kind == "reduce":
        op = draw.choice(REDUCTIONS)
        dtype = "bool" if op in ("any", "all") else draw.choice([dtype] * 7 + ["u8", "i32"])
        return Shape(
            f'"y = {op}(x, axis={list(axes)})" x={dtype}[{dimensions}]', elements * SIZES[dtype], most
        )
    program = draw.choice(ROW_PROGRAMS[kind]).format(a=list(axes))
    weights = ",".join(
        str(length if axis == axes[-1] and length else 1) for axis, length in enumerate(lengths)
    )
    tensors = [f"x={dtype}[{dimensions}]"]
    tensors += [f"r={dtype}[{dimensions}]"] * ("+ r;" in program) + [f"w={dtype}[{weights}]"] * (
        "* w" in program
    )
    return Shape(
        f'"{program}" {" ".join(tensors)}', (2 + ("+ r;" in program)) * elements * SIZES[dtype], most
    )


def families() -> dict[str, Callable[[Draw], Shape]]:
    def family(function: Callable[..., Shape], *arguments: object) -> Callable[[Draw], Shape]:
        return lambda draw: function(draw, *arguments)

    rows = ["tiny_rows", "short_rows", "rows", "wide_rows", "long_rows", "few_rows"]
    layouts = {
        "reduce": [*rows, "whole", "few_columns", "columns", "short_middle", "long_middle", "narrow_middle",
                   "outer_and_inner", "groups"],
        "softmax": [*rows, "columns", "short_middle", "long_middle"],
        "norm": [*rows[1:], "short_middle", "long_middle", "outer_and_inner", "groups"],
    }  # fmt: skip
    return {
        "pointwise/flat": family(pointwise, False),
        "pointwise/misaligned": family(pointwise, True),
        "pointwise/sliced": sliced,
        **{f"broadcast/{axis}": family(broadcast, axis) for axis in ("row", "channel", "column")},
        "transpose/square": family(transpose, (33, 1500), (33, 1500)),
        "transpose/to_planes": family(transpose, (2, 32), (100, 60_000)),
        "transpose/from_planes": family(transpose, (100, 60_000), (2, 32)),
        "transpose/heads": heads,
        "transpose/batched": batched_square,
        "transpose/images": change_of_layout,
        "pointwise/updates": update,
        "broadcast/images": scaled_image,
        "reduce/images": pooling,
        "reduce/few_planes": few_planes,
        "softmax/attention": attention,
        "norm/quantized_groups": family(quantize, (16, 256)),
        "norm/quantized_rows": family(quantize, (500, 16_000)),
        "concat/images": joined_images,
        "concat/thin": family(concat, (2, 6), (1, 16)),
        "concat/middling": family(concat, (2, 6), (12, 300)),
        "concat/wide": family(concat, (2, 5), (200, 100_000)),
        "concat/many": family(concat, (7, 40), (2, 200)),
        **{f"{kind}/{name}": family(reduction, kind, name) for kind in layouts for name in layouts[kind]},
    }


def batches(draw: Draw, shape: Shape, count: int) -> list[int]:
    """One from each equal part of the range of sizes, on a logarithmic scale. Past 16 none is round."""
    high = max(min(MOST_BYTES // shape.bytes_per_n, shape.most_n), 2)
    low = max(min(LEAST_BYTES // shape.bytes_per_n, high // 50), 1)
    edges = [low * (high / low) ** (i / count) for i in range(count + 1)]
    drawn = [draw.log_uniform(edges[i], edges[i + 1]) for i in range(count)]
    return sorted({n + 8 * (n % 16 == 0) for n in drawn})


def problems(seed: int, rounds: int, sizes: int) -> Iterator[str]:
    draw = Draw(seed)
    for _ in range(rounds):
        for name, family in draw.sample(list(families().items()), len(families())):
            shape = family(draw)
            for n in batches(draw, shape, sizes):
                yield f"{name} {shape.line.format(n=n)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=16, help="shapes of each family")
    parser.add_argument("--sizes", type=int, default=7, help="batch sizes of each shape")
    given = parser.parse_args()
    print("\n".join(problems(given.seed, given.rounds, given.sizes)))


if __name__ == "__main__":
    main()
