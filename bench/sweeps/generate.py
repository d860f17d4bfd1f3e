"""Writes a sweep as problems for `wavekit bench --file`. A label is CURVE@POSITION, which plot.py draws.

rows, columns  sum, argmax and softmax over [M, N], with the reduced length from 1 to the whole
concat         pieces from 1 to 130 wide
transpose      prime and tiny sides
offsets        every misalignment of an input and of the output
choices        what each of the rules' choices buys; give bench --sweep, and its CSV to choices.py
crowded        orderings of random, equal and crowded values, at a sampler's sizes whatever --type and --bytes
"""

import argparse
from collections.abc import Callable, Iterator

SIZES = {"u8": 1, "f16": 2, "f32": 4}
PRIMES = [3, 5, 7, 13, 23, 47, 97, 193, 389, 769, 1543, 3079, 6151, 12289, 49157, 196613, 786433, 3145739]


def lengths(whole: int) -> list[int]:
    """The rules' thresholds are powers of two, and those past a million only move the count of blocks."""
    powers = [1 << shift for shift in range(whole.bit_length())]
    neighbours = [power + step for power in powers if 8 <= power <= 1 << 20 for step in (-1, 1)]
    return sorted({n for n in powers + neighbours + PRIMES + [whole] if n <= whole})


def reductions(total: int, dtype: str, axis: int) -> Iterator[str]:
    whole = total // SIZES[dtype]
    for op in ("sum", "argmax", "softmax"):
        for n in lengths(whole):
            shape = f"{whole // n},{n}" if axis else f"{n},{whole // n}"
            yield f'{op}_{"rows" if axis else "columns"}@{n} "y = {op}(x, axis={axis})" x={dtype}[{shape}]'


def joined(label: str, total: int, dtype: str, count: int, width: int) -> str:
    names = [f"x{i}" for i in range(count)]
    tensors = " ".join(
        f"{name}={dtype}[{max(total // SIZES[dtype] // count // width, 1)},{width}]" for name in names
    )
    return f'{label}@{width} "y = concat([{", ".join(names)}], axis=1)" {tensors}'


def concat(total: int, dtype: str) -> Iterator[str]:
    for count in (2, 3, 7, 33):
        for width in range(1, 131):
            yield joined(f"concat_{count}", total // 2, dtype, count, width)


def transpose(total: int, dtype: str) -> Iterator[str]:
    elements = total // 2 // SIZES[dtype]
    for side in sorted({*range(2, 10), 16, 17, 31, 32, 33, 63, 64, 65, *PRIMES[:13]}):
        other = elements // side | 1
        yield f'to_planes@{side} "y = x" x={dtype}[{side},{other}]:order=1,0'
        yield f'from_planes@{side} "y = x" x={dtype}[{other},{side}]:order=1,0'
        if side < 1000:
            yield f'batched@{side} "y = x" x={dtype}[{max(other // side, 1)},{side},{side}]:order=0,2,1'


def offsets(total: int, dtype: str) -> Iterator[str]:
    tensor, vector = f"{dtype}[{total // 2 // SIZES[dtype]}]", 16 // SIZES[dtype]
    for written in range(vector):
        for read in range(vector):
            tensors = f"x={tensor}:offset={read} y={tensor}:offset={written}"
            yield f'output_at_{written}@{read} "y = abs(x)" {tensors}'


def choices(total: int, dtype: str) -> Iterator[str]:
    whole, wide = total // SIZES[dtype], "--options=search=wide"
    for count, width in ((2, 3), (4, 6), (7, 21), (24, 50)):
        yield joined(f"block_tile_{count}_pieces", total // 2, dtype, count, width)
    for rows in (2, 16, 64):
        yield f'split_sum@{rows} "y = sum(x, axis=1)" x={dtype}[{rows},{whole // 16 // rows}]'
    for count in (1 << 18, whole // 2):
        yield f'block_gelu@{count} "y = gelu(x)" x={dtype}[{count}] {wide}'
    for n in (128, 2048):
        yield f'block_softmax@{n} "y = softmax(x, axis=1)" x={dtype}[{whole // 2 // n},{n}] {wide}'


def crowded() -> Iterator[str]:
    """The labels' positions are the widths of the ranges. Those around 1 straddle an edge of every radix."""
    for name, program, shape in (
        ("top_50", "topk(x, 50, 1)", "64,128256"),
        ("top_2048", "topk(x, 2048, 1)", "64,32768"),
        ("top_p", "kth_largest(x, 0.9, 1, weight=softmax(x, 1))", "64,128256"),
        ("kth_5000", "kth_largest(x, 5000, 1)", "1,128256"),
        ("sort", "sort(x, 1)", "64,128256"),
    ):
        for width in (16, 0.04, 0.00004, 0):
            yield f'{name}@{width} "y = {program}" x=f32[{shape}]:range={1 - width / 2},{1 + width / 2}'
    for last in (65535, 0):
        tensors = f"x=f32[{1 << 22}] i=i32[{1 << 22}]:range=0,{last}"
        yield f'scatter@{last} "y = scatter_sum(x, i, 0, 65536)" {tensors}'


SWEEPS: dict[str, Callable[[int, str], Iterator[str]]] = {
    "rows": lambda total, dtype: reductions(total, dtype, 1),
    "columns": lambda total, dtype: reductions(total, dtype, 0),
    "concat": concat,
    "transpose": transpose,
    "offsets": offsets,
    "choices": choices,
    "crowded": lambda _total, _dtype: crowded(),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sweeps", nargs="+", choices=SWEEPS)
    parser.add_argument("--type", choices=SIZES, default="f16")
    parser.add_argument(
        "--bytes", type=int, default=128 << 20, help="that a reduction reads, or a copy moves"
    )
    given = parser.parse_args()
    for name in given.sweeps:
        print("\n".join(SWEEPS[name](given.bytes, given.type)))


if __name__ == "__main__":
    main()
