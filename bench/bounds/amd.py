"""Reads an AMD code object, and walks a lane through it as if every lane of its wave did the same."""

import re
import struct
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

from amd_integers import function_of
from lane import ARGUMENTS, Instruction, Lane, Value, known, signed

ALL = (1 << 64) - 1
PRELOAD_HEADER_BYTES = 256  # which the firmware skips once it has loaded the arguments
QUARTER_RATE = re.compile(r"v_(exp|log|rcp|rsq|sqrt|sin|cos)_|v_mul_(lo|hi)_[ui]32$|v_mad(_co)?_[ui]64")
SIZES = {"byte": 1, "short": 2, "dword": 4}
SELECTIONS = {f"BYTE_{i}": (8 * i, 8) for i in range(4)} | {f"WORD_{i}": (16 * i, 16) for i in range(2)}


class Start(NamedTuple):
    place: int
    pointer: int  # the scalar register that points to the arguments
    preloaded: int  # the registers after it that hold some
    block_id: int  # its register, before gfx12


def decode(text: str) -> Instruction:
    name, _, rest = text.strip().partition(" ")
    name = re.sub(r"(_e32|_e64|_sdwa)$", "", name)
    *operands, last = rest.split(", ")
    first, _, note = last.partition(" ")
    if name.startswith(("v_mfma", "v_wmma")):  # a slot does 1,024 products of 16 bits on gfx942
        m, n, k = map(int, re.findall(r"(\d+)x(\d+)x(\d+)", name)[0])
        return Instruction(name, [*operands, first], "matrix", m * n * k // 1024)
    pipe = {"v": "vector", "ds": "lds", "global": "memory"}.get(name.split("_")[0], "other")
    if name in ("global_wb", "global_inv"):
        pipe = "other"
    if name.startswith("s_wait"):
        note = rest
    return Instruction(name, [*operands, first], pipe, 4 if QUARTER_RATE.match(name) else 1, note=note)


def read_start(text: str, places: dict[int, int]) -> Start:
    """From the bytes of the kernel's descriptor, since objdump will not decode all that LLVM 19 wrote."""
    address = int(re.findall(r"^(\w+) .*\.kd$", text, re.M)[0], 16)
    rows = re.findall(r"^ (\w+) (.{35})", text.partition("Contents of section .rodata")[2], re.M)
    data = bytes.fromhex("".join(digits for at, digits in rows if address <= int(at, 16) < address + 64))
    to_code, resources, properties, preload = struct.unpack("<16xq28xIHH4x", data)
    preloaded = preload & 127
    before = 4 * (properties & 1) + (properties & 2) + (properties >> 1 & 2)
    entry = places[address + to_code + PRELOAD_HEADER_BYTES * bool(preloaded)]
    return Start(entry, before, preloaded, resources >> 1 & 31)


def read_code(text: str) -> tuple[list[Instruction], Start]:
    lines = re.findall(r"^\t(\S.*?)\s*// (\w+):", text.partition("Disassembly of section .text")[2], re.M)
    places = {int(address, 16): place for place, (_, address) in enumerate(lines)}
    code = []
    for line, address in lines:
        first, _, second = re.sub(r"lit\((\w+)\)", r"\1", line).replace("v_dual_", "v_").partition(" :: ")
        code.append(decode(first))
        code[-1].address = int(address, 16)
        code[-1].note += f"::{second}" * bool(second)
        if re.match(r"s_c?branch", line):
            code[-1].target = places[code[-1].address + 4 + 4 * signed(int(code[-1].operands[0]), 16)]
    return code, read_start(text, places)


@cache
def parse(operand: str) -> tuple[str, ...] | Value:
    """Its registers, or its value."""
    if match := re.fullmatch(r"([vsa])\[(\d+):(\d+)\]", operand):
        return tuple(f"{match[1]}{i}" for i in range(int(match[2]), int(match[3]) + 1))
    if operand in ("vcc", "exec"):
        return (f"{operand}_lo", f"{operand}_hi")
    if operand in ("off", "null"):
        return 0
    if re.fullmatch(r"-?(\d+|0x\w+)", operand):
        return int(operand, 0)
    match = re.fullmatch(r"(?:sext\()?([a-z]\w+)\)?", operand)
    return (match[1],) if match else None


@cache
def access_bytes(name: str) -> int:
    match = re.search(r"_[biu](\d+)|(byte|short|dword)(?:x(\d+))?", name.replace("d16_", ""))
    return 4 if not match else int(match[1]) // 8 if match[1] else SIZES[match[2]] * int(match[3] or 1)


def offset_of(instruction: Instruction) -> int:
    match = re.search(r"offset:(-?\d\w*)", instruction.note)
    return int(match[1], 0) if match else 0


class AmdLane(Lane):
    """A mask of lanes is all ones or 0."""

    def start(self, at: Start, block: int, thread: int, wave_size: int) -> None:
        self.exec, self.vcc = ("exec", "vcc") if wave_size == 64 else ("exec_lo", "vcc_lo")
        self.place_in_wave = thread % wave_size
        self.awaited: dict[str, list[int]] = {"vector": [], "scalar": []}  # the trip of each load in flight
        self.put(f"s[{at.pointer}:{at.pointer + 1}]", ARGUMENTS)
        self.registers |= {f"s{at.pointer + 2 + i}": self.argument(4 * i) for i in range(at.preloaded)}
        self.registers |= {f"s{at.block_id}": block, "ttmp9": block, "v0": thread}
        self.put("exec", ALL)
        self.run(at.place)

    def get(self, operand: str, bits: int = 32) -> Value:
        parsed = parse(operand)
        if not isinstance(parsed, tuple):
            return parsed and parsed & (1 << bits) - 1
        if len(parsed) == 1:
            return self.registers.get(parsed[0])
        low, high = self.registers.get(parsed[0]), self.registers.get(parsed[1])
        return None if low is None or high is None else high << 32 | low

    def put(self, operand: str, value: Value) -> None:
        self.fill(operand, [value and value & 0xFFFFFFFF, value and value >> 32 & 0xFFFFFFFF])

    def fill(self, operand: str, words: list[Value]) -> None:
        if isinstance(parsed := parse(operand.split(".")[0]), tuple):
            for i, name in enumerate(parsed):
                self.registers[name] = words[i] if i < len(words) and "." not in operand else None

    def sources(self, instruction: Instruction, operands: list[str]) -> list[Value]:
        values = [self.get(operand, 64 if "64" in instruction.name else 32) for operand in operands]
        for number, selection in re.findall(r"src(\d)_sel:([BW]\w+)", instruction.note):
            (start, bits), i = SELECTIONS[selection], int(number)
            if (value := values[i]) is not None:
                value = value >> start & (1 << bits) - 1
                values[i] = signed(value, bits) & 0xFFFFFFFF if "sext" in operands[i] else value
        return values

    def step(self, place: int) -> int:
        instruction = self.code[place]
        if instruction.target >= 0:
            return instruction.target if self.branches(place) else place + 1
        if instruction.name.endswith("pc_b64"):
            return self.jump(place)
        if instruction.name[0] == "s":
            self.scalar(place)
        elif self.registers["exec_lo"] or "readfirstlane" in instruction.name:
            self.vector(place, instruction)
        elif instruction.name.startswith("v_cmp_"):
            self.put(instruction.operands[0], 0)
        return -1 if instruction.name == "s_endpgm" else place + 1

    def jump(self, place: int) -> int:
        name, operands = self.code[place].name, self.code[place].operands
        to = self.code[place].address + 4 if name == "s_getpc_b64" else self.get(operands[-1])
        if name != "s_setpc_b64":
            self.put(operands[0], self.code[place].address + 4)
        if to is None:
            raise ValueError("it jumps to an unknown place")
        return bisect_left(self.code, to & 0xFFFFFFFF, key=lambda instruction: instruction.address)

    def branches(self, place: int) -> bool:
        name = self.code[place].name
        if name == "s_branch":
            return True
        value = self.registers.get("scc" if "scc" in name else "vcc_lo" if "vcc" in name else "exec_lo")
        return not self.enters_unknown(place) if value is None else bool(value) == name.endswith(("1", "nz"))

    def guess_mask(self, place: int) -> int:
        """For an unknown that is about to switch lanes off."""
        ahead = next(
            (at for at in range(place, min(place + 16, len(self.code))) if self.code[at].target > at), 0
        )
        return ALL if not ahead or self.enters_unknown(ahead) else 0

    def scalar(self, place: int) -> None:
        instruction = self.code[place]
        name, (result, *operands) = instruction.name, instruction.operands
        if name.startswith("s_wait"):
            self.wait(instruction)
        elif name.startswith("s_load"):
            address = known(lambda *all_of: sum(all_of), [self.get(operand) for operand in operands])
            if self.buffer_at(address) >= 0:
                self.awaited["scalar"].append(self.trips + 1)
            before = self.read.copy()  # one load serves the whole wave
            self.fill(result, self.load(address and address + offset_of(instruction), access_bytes(name)))
            self.read = before
        elif name.startswith(("s_cmp", "s_bitcmp")):
            self.registers["scc"] = self.compute(instruction, instruction.operands)
        elif name.startswith("s_cselect"):
            chosen = self.registers.get("scc")
            self.put(result, None if chosen is None else self.get(operands[not chosen], 64))
        elif "saveexec" in name or (result == self.exec and len(operands) == 2):
            self.switch_lanes(place)
        elif operands:
            self.scalar_arithmetic(instruction)

    def switch_lanes(self, place: int) -> None:
        name, (result, *operands) = self.code[place].name, self.code[place].operands
        before, saves = self.get(self.exec), "saveexec" in name
        for operand in operands:
            if self.get(operand) is None:
                self.put(operand, self.guess_mask(place) if name.startswith("s_and_saveexec") else ALL)
        function = function_of(name.replace("_saveexec", ""))
        after = function and known(function, [self.get(o, 64) for o in operands] + [before] * saves)
        self.put(result, before)
        self.put(self.exec, after)
        self.registers["scc"] = self.registers["exec_lo"] and 1

    def scalar_arithmetic(self, instruction: Instruction) -> None:
        name, (result, *operands) = instruction.name, instruction.operands
        if name.startswith(("s_addc", "s_subb", "s_add_co_ci", "s_sub_co_ci")):
            values = [*self.sources(instruction, operands), self.registers.get("scc")]
            value = known(lambda a, b, c: a + b + c if "add" in name else a - b - c, values)
        else:
            value = self.compute(instruction, [result] * name.startswith(("s_addk", "s_mulk")) + operands)
        self.put(result, ALL if value is None and result == self.exec else value)
        if name.startswith(("s_add", "s_sub")):
            self.registers |= {} if "_nc_" in name else {"scc": value and int(not 0 <= value < 1 << 32)}
        elif not name.startswith(("s_mov", "s_mul", "s_brev", "s_sext", "s_flbit", "s_clz")):
            self.registers["scc"] = self.get(result) and 1

    def compute(self, instruction: Instruction, operands: list[str]) -> Value:
        function = function_of(instruction.name)
        if not function:
            return None
        values = self.sources(instruction, operands)
        if None in values and instruction.name[0] == "s":  # a mask may decide it alone
            zeros, ones = (function(*(x if v is None else v for v in values)) for x in (0, ALL))
            is_logic = re.match(r"s_(and|or)", instruction.name)
            return zeros if is_logic and (zeros - ones) & 0xFFFFFFFF == 0 else None
        value = known(function, values)
        return value and max(value, 0) if "clamp" in instruction.note else value

    def wait(self, instruction: Instruction) -> None:
        text = f"{instruction.name}({instruction.note})"
        for queue, pattern in (("vector", r"(?:vmcnt|loadcnt\w*)\((\w+)"), ("scalar", r"kmcnt\((\w+)")):
            if match := re.search(pattern, text):
                left = int(match[1], 0) >> 8 * ("dscnt" in instruction.name)
                while len(self.awaited[queue]) > left:
                    self.trips = max(self.trips, self.awaited[queue].pop(0))

    def vector(self, place: int, instruction: Instruction) -> None:
        name, (result, *operands) = instruction.name, instruction.operands
        if "::" in instruction.note:  # of a dual issue, whose halves both read the registers as they were
            other, before = decode(instruction.note.partition("::")[2]), self.registers.get(result)
            self.vector(place, Instruction(name, instruction.operands, "vector"))
            after, self.registers[result] = self.registers[result], before
            self.vector(place, other)
            self.registers[result] = after
        elif instruction.pipe in ("memory", "lds"):
            self.access(instruction)
        elif name.startswith("v_cmpx"):
            outcome = self.compute(instruction, instruction.operands)
            self.put(self.exec, self.guess_mask(place) if outcome is None else -outcome)
        elif name.startswith("v_cmp"):
            outcome = self.compute(instruction, operands)
            self.put(result, outcome and ALL)
        elif name == "v_cndmask_b32":
            chosen = self.get(operands[2] if len(operands) > 2 else self.vcc)
            self.put(result, None if chosen is None else self.sources(instruction, operands)[bool(chosen)])
        elif name.startswith("v_mbcnt"):
            below = min(self.place_in_wave, 32) if "_lo_" in name else max(self.place_in_wave - 32, 0)
            self.put(
                result, known(lambda mask, a: a + below * bool(mask), self.sources(instruction, operands))
            )
        elif "_co_" in name or "64_" in name:
            self.with_carry(instruction)
        else:
            is_partial = re.search(r"dst_sel:[BW]", instruction.note)
            self.put(result, None if is_partial else self.compute(instruction, operands))

    def with_carry(self, instruction: Instruction) -> None:
        name, (result, carry, *operands) = instruction.name, instruction.operands
        if name.startswith("v_cvt"):
            return self.put(result, None)
        if re.match(r"v_(addc|subb)|.*_ci_", name):
            a, b, c = self.sources(instruction, operands)
            values = [b, a, c] if "rev" in name else [a, b, c]
            value = known(lambda a, b, c: a + b + (c & 1) if "add" in name else a - b - (c & 1), values)
        else:
            function = function_of(name)
            values = [self.get(operand, 64 if i == 2 else 32) for i, operand in enumerate(operands)]
            value = function and known(function, values)
        self.put(result, value)
        return self.put(carry, value and ALL * (not 0 <= value < 1 << 32))

    def access(self, instruction: Instruction) -> None:
        name, operands, size = instruction.name, instruction.operands, access_bytes(instruction.name)
        loads = "load" in name or "read" in name or ("atomic" in name and len(operands) == 4)
        address = self.get(operands[loads])
        if instruction.pipe == "memory":
            address = known(lambda a, b: a + b, [address, self.get(operands[-1])])
        address = None if address is None else address + offset_of(instruction)
        if instruction.pipe == "lds":
            if re.fullmatch(r"ds_(write|store)_b32", name):
                self.store_lds(address, [self.get(operands[1])])
            elif not re.match(r"ds_(write|store)", name) and (
                len(operands) > 2 or loads or "swizzle" in name
            ):
                self.fill(operands[0], self.load_lds(address, 1) if re.fullmatch(r"ds_\D+_b32", name) else [])
        elif loads:  # an atomic finds that it is the first
            self.fill(operands[0], [0, 0] if "atomic" in name else self.load(address, size))
            self.awaited["vector"].append(self.trips + 1)
        else:
            self.store(address, size)
