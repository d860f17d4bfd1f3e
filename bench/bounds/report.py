"""Reads the machine code of some problems, and gives the most of a copy's speed that each could reach.

It needs the target's compiler and disassembler, and no GPU. docs/bounds.md has the method.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import limits
from counts import Device, count
from lane import Buffer, Launch

LIMITS = ("arithmetic", "occupancy", "units", "passes", "launches", "most")
HEADER = f"{'ops/B':>6} {'KiB out':>8} {'busy':>5} {'passes':>6} |" + "".join(f"{x:>11}" for x in LIMITS)


def plan(args: argparse.Namespace, folder: Path) -> Iterator[dict[str, Any]]:
    command = [args.launches, f"compile:{args.arch}", *([args.file] if args.file else [])]
    environment = os.environ | {"WAVEKIT_DUMP_DIR": str(folder)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        yield from map(json.loads, process.stdout or [])
    if process.returncode:
        sys.exit(process.returncode)


def disassemble(args: argparse.Namespace, device: Device, folder: Path, source: str) -> str:
    dumped = max(
        (p for p in folder.glob("*.cpp") if p.read_text() == source), key=lambda p: p.stat().st_mtime
    )
    listing = dumped.with_suffix(".s")
    if not listing.exists():
        command = (
            [args.disassembler or "nvdisasm", "-c", dumped.with_suffix(".cubin")]
            if device.family == "nvidia"
            else [
                args.disassembler or "llvm-objdump-22",
                "-dstj.text",
                "-j.rodata",
                dumped.with_suffix(".hsaco"),
            ]
        )
        listing.write_bytes(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return listing.read_text()


def study(
    args: argparse.Namespace, device: Device, folder: Path, problem: dict[str, Any]
) -> list[limits.Kernel]:
    if "error" in problem:
        raise ValueError(problem["error"])
    buffers, cache, kernels = [Buffer(**b) for b in problem["buffers"]], limits.Cache(device), []
    launches = [Launch(**described) for described in problem["launches"] if described["grid"]]
    for number, buffer in enumerate(buffers):
        buffer.users = sum(number in launch.buffers() for launch in launches)
    for launch in launches:
        if launch.source:
            counts = count(device, launch, buffers, disassemble(args, device, folder, launch.source))
            kernels.append(limits.study(device, launch, counts, buffers, cache))
    if not kernels or not all(described["source"] for described in problem["launches"]):
        raise ValueError("its work is the vendor's library's, or there is none")
    return kernels


def print_row(device: Device, problem: dict[str, Any], kernels: list[limits.Kernel]) -> None:
    traffic, longest = problem["traffic"], max(kernels, key=lambda kernel: max(kernel.clocks.values()))
    shares = limits.shares(device, traffic, kernels)
    print(
        f"{problem['label']:32} {sum(k.operations for k in kernels) / traffic:6.1f}",
        f"{longest.in_flight / 1024:8.1f} {longest.busy_share:5.0%}",
        f"{max(sum(k.memory_bytes for k in kernels) / traffic, 1):6.2f} |"
        + "".join(f"{shares[limit]:11.0%}" for limit in LIMITS),
        f" {longest.launch.config}",
        flush=True,
    )


def print_kernels(device: Device, traffic: int, kernels: list[limits.Kernel]) -> None:
    for kernel in kernels:
        launch, names = kernel.launch, kernel.counts.names
        scale = launch.grid * device.wave_size / traffic
        print(
            f"    {launch.config}: {launch.grid} blocks of {launch.block}, {launch.registers} registers,",
            f"{limits.resident_blocks(device, launch)} on a unit, {kernel.counts.trips:.1f} trips\n     ",
            *(f"{name} {names[name] * scale:.2f}" for name in sorted(names, key=lambda n: -names[n])[:12]),
        )


def report(args: argparse.Namespace, folder: Path) -> bool:
    problems = plan(args, folder)
    device, is_whole = Device(**next(problems)), True
    print(f"{device.name} ({device.arch}) has {limits.budget(device):.1f} lane-operations a byte.")
    print(f"{'problem':32} {HEADER}")
    for problem in problems:
        try:
            kernels = study(args, device, folder, problem)
        except ValueError as error:
            print(f"{problem['label']:32} not counted: {error}")
            is_whole = False
            continue
        print_row(device, problem, kernels)
        if args.kernels:
            print_kernels(device, problem["traffic"], kernels)
    return is_whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arch", help="gfx942, gfx950, gfx1201 or sm_90, for example")
    parser.add_argument("file", nargs="?", help="problems, as for `wavekit bench` (default: its suite)")
    parser.add_argument("--launches", default="build/bench/bounds/launches", help="default: %(default)s")
    parser.add_argument("--disassembler", help="default: llvm-objdump-22, or nvdisasm")
    parser.add_argument("--keep", type=Path, help="a folder for this target's sources, code and listings")
    parser.add_argument("--kernels", action="store_true", help="each launch, with its dearest instructions")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            sys.exit(not report(args, args.keep or Path(scratch)))
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"report.py: {error}")


if __name__ == "__main__":
    main()
