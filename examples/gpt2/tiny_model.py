"""A tiny GPT-2 with seeded random weights, and a plain reference for it."""

import json
import math
import random
import struct
from array import array
from pathlib import Path

LAYERS, HEADS, WIDTH, POSITIONS, VOCABULARY, EPSILON = 2, 4, 32, 24, 101, 1e-5

Vector = list[float]
Weights = dict[str, Vector]


def shapes() -> dict[str, list[int]]:
    found = {"wte.weight": [VOCABULARY, WIDTH], "wpe.weight": [POSITIONS, WIDTH]}
    parts = {"ln_f": [WIDTH]}
    for layer in range(LAYERS):
        parts |= {
            f"h.{layer}.ln_1": [WIDTH],
            f"h.{layer}.attn.c_attn": [WIDTH, 3 * WIDTH],
            f"h.{layer}.attn.c_proj": [WIDTH, WIDTH],
            f"h.{layer}.ln_2": [WIDTH],
            f"h.{layer}.mlp.c_fc": [WIDTH, 4 * WIDTH],
            f"h.{layer}.mlp.c_proj": [4 * WIDTH, WIDTH],
        }
    for name, shape in parts.items():
        found |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    return found


def write(folder: Path) -> Weights:
    """The weights are large enough that every layer has a say in the next token."""
    generator = random.Random(2)
    weights, header, data = {}, {}, b""
    for name, shape in shapes().items():
        centre = 1 if "ln_" in name and name.endswith("weight") else 0
        spread = 0.1 if name.endswith("bias") else 6 if name.startswith("wpe") else 1
        values = array("f", (centre + spread * (generator.random() - 0.5) for _ in range(math.prod(shape))))
        offsets = [len(data), len(data) + 4 * len(values)]
        header[f"transformer.{name}"] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        weights[name] = list(values)
        data += values.tobytes()
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
    config = {
        "model_type": "gpt2",
        "n_layer": LAYERS,
        "n_head": HEADS,
        "n_embd": WIDTH,
        "n_positions": POSITIONS,
        "vocab_size": VOCABULARY,
        "layer_norm_epsilon": EPSILON,
    }
    (folder / "config.json").write_text(json.dumps(config))
    return weights


def dot(a: Vector, b: Vector) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def add(a: Vector, b: Vector) -> Vector:
    return [x + y for x, y in zip(a, b, strict=True)]


def row(table: Vector, index: int) -> Vector:
    return table[index * WIDTH : (index + 1) * WIDTH]


def linear(weights: Weights, name: str, x: Vector) -> Vector:
    matrix, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return [dot(x, matrix[i :: len(bias)]) + b for i, b in enumerate(bias)]


def normalize(weights: Weights, name: str, x: Vector) -> Vector:
    centred = [value - sum(x) / WIDTH for value in x]
    deviation = math.sqrt(dot(centred, centred) / WIDTH + EPSILON)
    scaled = [
        value / deviation * gain for value, gain in zip(centred, weights[f"{name}.weight"], strict=True)
    ]
    return add(scaled, weights[f"{name}.bias"])


def attend(history: list[Vector]) -> Vector:
    """Each entry is a position's query, key and value, end to end. The last one asks."""
    width = WIDTH // HEADS
    result = []
    for at in range(0, WIDTH, width):
        query = history[-1][at : at + width]
        scores = [math.exp(dot(query, qkv[WIDTH + at :][:width]) / math.sqrt(width)) for qkv in history]
        result += [
            dot(scores, [qkv[2 * WIDTH + at + i] for qkv in history]) / sum(scores) for i in range(width)
        ]
    return result


def gelu(x: float) -> float:
    return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def generate(weights: Weights, prompt: list[int], count: int) -> list[int]:
    tokens = list(prompt)
    histories: list[list[Vector]] = [[] for _ in range(LAYERS)]
    for position in range(len(prompt) + count - 1):
        x = add(row(weights["wte.weight"], tokens[position]), row(weights["wpe.weight"], position))
        for layer, history in enumerate(histories):
            h = f"h.{layer}"
            history.append(linear(weights, f"{h}.attn.c_attn", normalize(weights, f"{h}.ln_1", x)))
            x = add(x, linear(weights, f"{h}.attn.c_proj", attend(history)))
            hidden = linear(weights, f"{h}.mlp.c_fc", normalize(weights, f"{h}.ln_2", x))
            x = add(x, linear(weights, f"{h}.mlp.c_proj", [gelu(value) for value in hidden]))
        if position + 1 == len(tokens):
            x = normalize(weights, "ln_f", x)
            logits = [dot(x, row(weights["wte.weight"], token)) for token in range(VOCABULARY)]
            tokens.append(logits.index(max(logits)))
    return tokens[len(prompt) :]
