"""One training or inference step of a well-known model under torch.compile, cut to a few layers, with random weights.

python models.py llama
"""

import sys
from typing import Any

import torch

VOCABULARY = 8192


def language(kind: str, dtype: torch.dtype, *, train: bool, **sizes: Any) -> None:
    import transformers

    config = transformers.AutoConfig.for_model(kind, vocab_size=VOCABULARY, num_hidden_layers=1, **sizes)
    head = transformers.AutoModelForMaskedLM if kind == "bert" else transformers.AutoModelForCausalLM
    model = torch.compile(head.from_config(config).to("cuda", dtype).train(train), dynamic=False)
    ids = torch.randint(VOCABULARY, (8, 512), device="cuda")
    with torch.set_grad_enabled(train):
        loss = model(input_ids=ids, labels=ids).loss
    if train:
        loss.backward()


def vision(name: str, dtype: torch.dtype, *, train: bool, batch: int, **sizes: Any) -> None:
    import timm

    model = torch.compile(timm.create_model(name, **sizes).to("cuda", dtype).train(train), dynamic=False)
    with torch.set_grad_enabled(train):
        scores = model(torch.randn(batch, 3, 224, 224, device="cuda", dtype=dtype))
    if train:
        scores.sum().backward()


f16, bf16, f32 = torch.float16, torch.bfloat16, torch.float32
GATED = {"hidden_size": 2048, "intermediate_size": 5632, "num_attention_heads": 32, "num_key_value_heads": 8}
PLAIN = {"hidden_size": 2048, "intermediate_size": 8192, "num_attention_heads": 16}

MODELS = {
    "llama": lambda: language("llama", bf16, train=True, **GATED),
    "gpt2": lambda: language("gpt2", f32, train=True, hidden_size=1536, num_attention_heads=12),
    "bert": lambda: language("bert", f16, train=False, **PLAIN),
    "neox": lambda: language("gpt_neox", f16, train=True, hidden_dropout=0.1, **PLAIN),
    "gemma": lambda: language("gemma2", bf16, train=False, head_dim=128, **GATED),
    "resnet": lambda: vision("resnet10t", f32, train=True, batch=32),
    "convnext": lambda: vision("convnext_tiny", f16, train=False, batch=64, depths=(1, 1, 1, 1)),
    "swin": lambda: vision("swin_tiny_patch4_window7_224", bf16, train=False, batch=64, depths=(2, 2, 2, 1)),
    "vit": lambda: vision("vit_base_patch16_224", bf16, train=True, batch=64, depth=1),
    "mixer": lambda: vision("mixer_b16_224", f16, train=False, batch=128),
    "mobilenet": lambda: vision("mobilenetv3_small_100", f16, train=False, batch=256),
}

if __name__ == "__main__":
    MODELS[sys.argv[1]]()
