"""Holds the example's greedy tokens to the `transformers` library in f32, or writes a seeded model to run.

compare.py write FOLDER
compare.py check FOLDER EXAMPLE COUNT ID...
"""

import argparse
import subprocess
import sys

import torch
from transformers import LlamaConfig, LlamaForCausalLM

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BF16_ROUNDING = 2**-7  # a last place, relatively


def write(folder: str) -> None:
    """With the shape of Llama 3.2 1B."""
    scaling = {"factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    config = LlamaConfig(
        vocab_size=128256,
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=16,
        num_attention_heads=32,
        num_key_value_heads=8,
        max_position_embeddings=131072,
        rms_norm_eps=1e-5,
        rope_theta=500000.0,
        rope_scaling={"rope_type": "llama3", "original_max_position_embeddings": 8192, **scaling},
        tie_word_embeddings=True,
    )
    torch.manual_seed(0)
    with torch.device(DEVICE):
        LlamaForCausalLM(config).bfloat16().save_pretrained(folder, max_shard_size="1GB")


def check(folder: str, example: str, count: str, *ids: str) -> bool:
    printed = subprocess.run([example, folder, count, *ids], stdout=subprocess.PIPE, check=True).stdout
    prompt, tokens = [int(word) for word in ids], [int(word) for word in printed.split()]
    model = LlamaForCausalLM.from_pretrained(folder).to(DEVICE).float()
    with torch.no_grad():
        logits = model(torch.tensor([prompt + tokens[:-1]], device=DEVICE)).logits[0, len(prompt) - 1 :]
    best = logits.max(-1).values
    behind = (best - logits[range(len(tokens)), tokens]) / best.abs()
    print(*tokens)
    print(f"{(behind == 0).sum()} of {count} have the best logit; the worst is {behind.max():.2%} under it")
    return len(tokens) == int(count) and bool((behind <= BF16_ROUNDING).all())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["write", "check"])
    parser.add_argument("words", nargs="+")
    arguments = parser.parse_args()
    if arguments.action == "write":
        write(*arguments.words)
    else:
        sys.exit(not check(*arguments.words))
