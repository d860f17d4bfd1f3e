"""A tiny Llama with seeded random weights, and a plain reference for it."""

import json
import math
import random
import struct
from pathlib import Path
from typing import Any

LAYERS, HEADS, KV_HEADS, HEAD_WIDTH, WIDTH, WIDE, VOCABULARY, POSITIONS = 2, 4, 2, 16, 32, 96, 101, 64
THETA, EPSILON = 100.0, 1e-5
# Of the eight rotations, one keeps its speed, two are blended and the rest are slowed down.
SCALING = {"factor": 8, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 32}

Vector = list[float]
Weights = dict[str, list[Vector]]


def shapes(tied: bool) -> dict[str, list[int]]:
    found = {"model.embed_tokens": [VOCABULARY, WIDTH], "model.norm": [WIDTH]}
    parts = {
        "input_layernorm": [WIDTH],
        "self_attn.q_proj": [HEADS * HEAD_WIDTH, WIDTH],
        "self_attn.k_proj": [KV_HEADS * HEAD_WIDTH, WIDTH],
        "self_attn.v_proj": [KV_HEADS * HEAD_WIDTH, WIDTH],
        "self_attn.o_proj": [WIDTH, HEADS * HEAD_WIDTH],
        "post_attention_layernorm": [WIDTH],
        "mlp.gate_proj": [WIDE, WIDTH],
        "mlp.up_proj": [WIDE, WIDTH],
        "mlp.down_proj": [WIDTH, WIDE],
    }
    found |= {f"model.layers.{i}.{name}": shape for i in range(LAYERS) for name, shape in parts.items()}
    return found if tied else found | {"lm_head": [VOCABULARY, WIDTH]}


def seeded_row(generator: random.Random, shape: list[int]) -> Vector:
    """A matrix has 16 levels and each group of 32 has both ends, so every type and 4 bits hold it exactly."""
    if len(shape) == 1:
        return [generator.randrange(8, 24) / 16 for _ in range(shape[0])]
    levels: list[int] = []
    while len(levels) < shape[1]:
        levels += generator.sample([0, 15, *generator.choices(range(16), k=30)], 32)
    return [(level - 7.5) / 16 for level in levels]


def encode(value: float, dtype: str) -> bytes:
    return struct.pack("<e", value) if dtype == "F16" else struct.pack("<f", value)[2 * (dtype == "BF16") :]


def write_shard(path: Path, weights: Weights, shaped: dict[str, list[int]], dtype: str) -> None:
    header, data = {}, b""
    for name, shape in shaped.items():
        values = b"".join(encode(value, dtype) for row in weights[name] for value in row)
        offsets = [len(data), len(data) + len(values)]
        header[f"{name}.weight"] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
        data += values
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def write(folder: Path, dtype: str, tied: bool, shards: int) -> Weights:
    generator, shaped = random.Random(2), shapes(tied)
    weights = {
        name: [seeded_row(generator, shape) for _ in range(math.prod(shape[:-1]))]
        for name, shape in shaped.items()
    }
    files = ["model.safetensors"] if shards == 1 else [f"model-{i}.safetensors" for i in range(shards)]
    for i, file in enumerate(files):
        write_shard(folder / file, weights, dict(list(shaped.items())[i::shards]), dtype)
    if shards > 1:
        places = {f"{name}.weight": files[i % shards] for i, name in enumerate(shaped)}
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    config: dict[str, Any] = {
        "model_type": "llama",
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "head_dim": HEAD_WIDTH,
        "hidden_size": WIDTH,
        "intermediate_size": WIDE,
        "vocab_size": VOCABULARY,
        "max_position_embeddings": POSITIONS,
        "rms_norm_eps": EPSILON,
        "rope_theta": THETA,
        "rope_scaling": {"rope_type": "llama3", **SCALING},
        "tie_word_embeddings": tied,
    }
    (folder / "config.json").write_text(json.dumps(config))
    return {"lm_head": weights["model.embed_tokens"]} | weights


def dot(a: Vector, b: Vector) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def linear(matrix: list[Vector], x: Vector) -> Vector:
    return [dot(row, x) for row in matrix]


def add(a: Vector, b: Vector) -> Vector:
    return [x + y for x, y in zip(a, b, strict=True)]


def normalize(gain: list[Vector], x: Vector) -> Vector:
    size = math.sqrt(dot(x, x) / WIDTH + EPSILON)
    return [value / size * factor for value, factor in zip(x, gain[0], strict=True)]


def softmax(scores: Vector) -> Vector:
    powers = [math.exp(score - max(scores)) for score in scores]
    return [power / sum(powers) for power in powers]


def frequency(pair: int) -> float:
    plain = math.pow(THETA, -2 * pair / HEAD_WIDTH)
    turns = SCALING["original_max_position_embeddings"] * plain / math.tau
    low, high = SCALING["low_freq_factor"], SCALING["high_freq_factor"]
    if turns >= high:
        return plain
    slowed = plain / SCALING["factor"]
    return slowed if turns <= low else slowed + (plain - slowed) * (turns - low) / (high - low)


def heads_of(x: Vector) -> list[Vector]:
    return [x[at : at + HEAD_WIDTH] for at in range(0, len(x), HEAD_WIDTH)]


def rotate(head: Vector, position: int) -> Vector:
    half = HEAD_WIDTH // 2
    turns = [
        complex(math.cos(position * frequency(i)), math.sin(position * frequency(i))) for i in range(half)
    ]
    turned = [complex(head[i], head[half + i]) * turns[i] for i in range(half)]
    return [z.real for z in turned] + [z.imag for z in turned]


def attend(query: Vector, keys: list[Vector], values: list[Vector]) -> Vector:
    shares = softmax([dot(query, key) / math.sqrt(HEAD_WIDTH) for key in keys])
    return [dot(shares, [value[i] for value in values]) for i in range(HEAD_WIDTH)]


def run_layer(weights: Weights, rows: list[Vector]) -> list[Vector]:
    keys: list[list[Vector]] = []
    values: list[list[Vector]] = []
    results = []
    for position, x in enumerate(rows):
        h = normalize(weights["input_layernorm"], x)
        keys.append([rotate(head, position) for head in heads_of(linear(weights["self_attn.k_proj"], h))])
        values.append(heads_of(linear(weights["self_attn.v_proj"], h)))
        attended: Vector = []
        for head, query in enumerate(heads_of(linear(weights["self_attn.q_proj"], h))):
            shared = head * KV_HEADS // HEADS
            attended += attend(
                rotate(query, position), [k[shared] for k in keys], [v[shared] for v in values]
            )
        mid = add(x, linear(weights["self_attn.o_proj"], attended))
        m = normalize(weights["post_attention_layernorm"], mid)
        pairs = zip(linear(weights["mlp.gate_proj"], m), linear(weights["mlp.up_proj"], m), strict=True)
        results.append(
            add(mid, linear(weights["mlp.down_proj"], [g / (1 + math.exp(-g)) * u for g, u in pairs]))
        )
    return results


def logits(weights: Weights, tokens: list[int]) -> list[Vector]:
    """After each of the tokens."""
    rows = [weights["model.embed_tokens"][token] for token in tokens]
    for layer in range(LAYERS):
        rows = run_layer(
            {name.removeprefix(f"model.layers.{layer}."): w for name, w in weights.items()}, rows
        )
    return [linear(weights["lm_head"], normalize(weights["model.norm"], x)) for x in rows]
