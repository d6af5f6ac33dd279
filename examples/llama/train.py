"""Writes public/model.safetensors: a Llama of 82,000 weights that knows the lines below by heart. Needs PyTorch."""

import json
import struct
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

LINES = [
    "A kernel works on tiles, and each program of the grid takes one.",
    "A mask keeps the last tile from reading past the end of its array.",
    "A graph keeps the launches of one step, and runs them again for every token.",
    "A recording lists the variants that a program used, so the page needs no compiler.",
]

HERE = Path(__file__).parent
CONFIG = json.loads((HERE / "src/config.json").read_text())
WIDTH, HIDDEN, HEADS = CONFIG["hidden_size"], CONFIG["intermediate_size"], CONFIG["num_attention_heads"]
HEAD = WIDTH // HEADS
LAYERS = [f"model.layers.{index}" for index in range(CONFIG["num_hidden_layers"])]
LAYER_SHAPES = {
    "input_layernorm": [WIDTH],
    "self_attn.q_proj": [WIDTH, WIDTH],
    "self_attn.k_proj": [CONFIG["num_key_value_heads"] * HEAD, WIDTH],
    "self_attn.v_proj": [CONFIG["num_key_value_heads"] * HEAD, WIDTH],
    "self_attn.o_proj": [WIDTH, WIDTH],
    "post_attention_layernorm": [WIDTH],
    "mlp.gate_proj": [HIDDEN, WIDTH],
    "mlp.up_proj": [HIDDEN, WIDTH],
    "mlp.down_proj": [WIDTH, HIDDEN],
}
SHAPES = {
    "model.embed_tokens": [CONFIG["vocab_size"], WIDTH],
    **{f"{layer}.{name}": shape for layer in LAYERS for name, shape in LAYER_SHAPES.items()},
    "model.norm": [WIDTH],
}


def rotated(x: Tensor) -> Tensor:
    angles = torch.arange(x.shape[-2])[:, None] * CONFIG["rope_theta"] ** (-torch.arange(0, HEAD, 2) / HEAD)
    first, second = x.chunk(2, dim=-1)
    return torch.cat([first * angles.cos() - second * angles.sin(), second * angles.cos() + first * angles.sin()], -1)


def logits_of(tokens: Tensor, weights: dict[str, Tensor]) -> Tensor:
    def norm(x: Tensor, name: str) -> Tensor:
        return functional.rms_norm(x, [WIDTH], weights[name], CONFIG["rms_norm_eps"])

    def linear(x: Tensor, name: str) -> Tensor:
        return x @ weights[name].T

    x = weights["model.embed_tokens"][tokens]
    for layer in LAYERS:
        y = norm(x, f"{layer}.input_layernorm")
        q, k, v = (linear(y, f"{layer}.self_attn.{n}_proj").unflatten(-1, (-1, HEAD)).transpose(1, 2) for n in "qkv")
        mixed = functional.scaled_dot_product_attention(rotated(q), rotated(k), v, is_causal=True, enable_gqa=True)
        x = x + linear(mixed.transpose(1, 2).flatten(2), f"{layer}.self_attn.o_proj")
        y = norm(x, f"{layer}.post_attention_layernorm")
        gated = functional.silu(linear(y, f"{layer}.mlp.gate_proj")) * linear(y, f"{layer}.mlp.up_proj")
        x = x + linear(gated, f"{layer}.mlp.down_proj")
    return linear(norm(x, "model.norm"), "model.embed_tokens")


def train() -> dict[str, Tensor]:
    torch.manual_seed(0)
    weights = {name: torch.ones(s) if len(s) == 1 else 0.05 * torch.randn(s) for name, s in SHAPES.items()}
    length = max(map(len, LINES)) + 1
    text = torch.tensor([list(line.ljust(length, "\n").encode()) for line in LINES])
    optimizer = torch.optim.Adam([weight.requires_grad_() for weight in weights.values()], 3e-3)
    for _ in range(200):
        optimizer.zero_grad()
        functional.cross_entropy(logits_of(text[:, :-1], weights).transpose(1, 2), text[:, 1:]).backward()
        optimizer.step()
    return weights


def save(weights: dict[str, Tensor], path: Path) -> None:
    header, data = {}, b""
    for name, weight in weights.items():
        start, data = len(data), data + weight.detach().half().numpy().tobytes()
        header[f"{name}.weight"] = {"dtype": "F16", "shape": SHAPES[name], "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


if __name__ == "__main__":
    save(train(), HERE / "public/model.safetensors")
