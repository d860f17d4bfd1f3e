"""bench/bounds/report.py, on kernels whose counts can be worked out by hand.

bounds.py REPORT LAUNCHES OBJDUMP
"""

import re
import subprocess
import sys

SUM = '"y = sum(x, axis=1)" x=f32[{},65536] --options=config=large_block:block=256:lanes=256:runs=1'
PROBLEMS = f"""
stream "y = a + b" a=f32[67108864] b=f32[67108864]
loop {SUM.format(304)}
idle {SUM.format(19)}
exponentials "y = exp(exp(exp(exp(exp(x)))))" x=f8e4m3fnuz[268435456] y=f8e4m3fnuz
twice "y = softmax(x, axis=1)" x=f32[4,67108864]
"""
COLUMNS = "ops flight busy passes arithmetic occupancy units by_passes launches most"


def count(arch: str) -> dict[str, dict[str, float]]:
    report, launches, objdump = sys.argv[1:]
    command = [sys.executable, "-B", report, arch, "-", "--launches", launches, "--disassembler", objdump]
    text = subprocess.run(command, input=PROBLEMS, stdout=subprocess.PIPE, text=True, check=False).stdout
    print(text)
    if re.search("not counted: .*(hipRTC|hiprtc)", text) or not text:
        sys.exit(77)
    rows = [line.replace("%", "").replace("|", "").split() for line in text.splitlines()[2:]]
    return {row[0]: dict(zip(COLUMNS.split(), map(float, row[1:-1]), strict=True)) for row in rows}


rows = count("gfx942")
# Each of a unit's 2,048 lanes has two vectors in flight, and adds four times for 48 bytes.
assert rows["stream"]["flight"] == 64 and rows["stream"]["most"] == 100
assert 2 / 48 < rows["stream"]["ops"] < 1
# One block on a unit, with a vector a lane, which is too little for a trip to memory.
assert rows["loop"]["flight"] == 4 and rows["loop"]["arithmetic"] == 100 and rows["loop"]["occupancy"] < 70
assert rows["idle"]["busy"] == 6 and rows["idle"]["most"] < 20
# Five instructions at a quarter of the rate, for two bytes.
assert rows["exponentials"]["ops"] > 10 and rows["exponentials"]["arithmetic"] < 95
assert rows["twice"]["passes"] == 1.5 and 65 <= rows["twice"]["by_passes"] <= 67

rows = count("gfx1201")
assert rows["stream"]["flight"] == 32 and rows["idle"]["busy"] == 30 and rows["twice"]["passes"] == 1.5
assert rows["loop"]["flight"] == 16
