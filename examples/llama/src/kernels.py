"""One step of a Llama decoder. The position is in a tensor, so that one graph serves every step."""

from typing import Callable

import triton
import triton.language as tl


def block_for(length: str) -> Callable:
    return triton.heuristics({"BLOCK": lambda args: triton.next_power_of_2(args[length])})


@block_for("width")
@triton.jit
def embed(out, table, tokens, position, width, BLOCK: tl.constexpr):
    token = tl.load(tokens + tl.load(position))
    at = tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(table + token * width + at, mask=at < width), mask=at < width)


@block_for("width")
@triton.jit
def rms_norm(out, x, weight, width, eps, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    row = tl.load(x + at, mask=at < width, other=0.0)
    scale = tl.rsqrt(tl.sum(row * row) / width + eps)
    tl.store(out + at, row * scale * tl.load(weight + at, mask=at < width), mask=at < width)


@triton.jit
def linear(
    out, x, weight, rows, columns, ADD: tl.constexpr = False, ROWS: tl.constexpr = 16, COLUMNS: tl.constexpr = 64
):
    """out = weight @ x, or with ADD out += weight @ x."""
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, columns, COLUMNS):
        column = start + tl.arange(0, COLUMNS)
        inside = (row < rows)[:, None] & (column < columns)[None, :]
        block = tl.load(weight + row[:, None] * columns + column[None, :], mask=inside, other=0.0)
        sums += block.to(tl.float32) * tl.load(x + column, mask=column < columns, other=0.0)[None, :]
    result = tl.sum(sums, axis=1)
    if ADD:
        result += tl.load(out + row, mask=row < rows)
    tl.store(out + row, result, mask=row < rows)


@triton.jit
def rotated(head, position, theta, HEAD: tl.constexpr):
    """Element i and element i + HEAD / 2 turn together, by an angle that grows with the position."""
    at = tl.arange(0, HEAD)
    half = HEAD // 2
    angle = position * tl.exp(tl.log(theta) * -(at % half) / half)
    partner = tl.load(head + (at ^ half))
    return tl.load(head + at) * tl.cos(angle) + tl.where(at < half, -partner, partner) * tl.sin(angle)


@triton.jit
def remember(keys, values, k, v, position, theta, HEAD: tl.constexpr = 64):
    """Adds one head's key and value to the caches, which are [position, head, HEAD]."""
    head, now = tl.program_id(0), tl.load(position)
    at = tl.arange(0, HEAD)
    slot = (now * tl.num_programs(0) + head) * HEAD + at
    tl.store(keys + slot, rotated(k + head * HEAD, now, theta, HEAD))
    tl.store(values + slot, tl.load(v + head * HEAD + at))


@triton.jit
def attend(out, q, keys, values, position, theta, kv_heads, HEAD: tl.constexpr = 64, BLOCK: tl.constexpr = 32):
    """One head's attention to all positions so far, with a running softmax."""
    head, now = tl.program_id(0), tl.load(position)
    at = tl.arange(0, HEAD)
    query = rotated(q + head * HEAD, now, theta, HEAD) * HEAD**-0.5
    kv_head = head // (tl.num_programs(0) // kv_heads)
    peak, total, mixed = float("-inf"), 0.0, tl.zeros((HEAD,), tl.float32)
    for start in range(0, now + 1, BLOCK):
        past = start + tl.arange(0, BLOCK)
        slots = (past[:, None] * kv_heads + kv_head) * HEAD + at[None, :]
        seen = past <= now
        scores = tl.sum(tl.load(keys + slots, mask=seen[:, None], other=0.0) * query[None, :], axis=1)
        scores = tl.where(seen, scores, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores))
        shrink, shares = tl.exp(peak - new_peak), tl.exp(scores - new_peak)
        block = tl.load(values + slots, mask=seen[:, None], other=0.0)
        mixed = mixed * shrink + tl.sum(shares[:, None] * block, axis=0)
        peak, total = new_peak, total * shrink + tl.sum(shares)
    tl.store(out + head * HEAD + at, mixed / total)


@triton.jit
def swiglu(gate, up, n, BLOCK: tl.constexpr = 256):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    opening = tl.load(gate + at, mask=at < n)
    tl.store(gate + at, opening * tl.sigmoid(opening) * tl.load(up + at, mask=at < n), mask=at < n)


@block_for("vocabulary")
@triton.jit
def advance(tokens, position, logits, vocabulary, BLOCK: tl.constexpr):
    """Moves on, and takes the likeliest token unless the prompt has one there."""
    at = tl.arange(0, BLOCK)
    best = tl.argmax(tl.load(logits + at, mask=at < vocabulary, other=float("-inf")), axis=0)
    following = tl.load(position) + 1
    tl.store(tokens + following, best, mask=tl.load(tokens + following) < 0)
    tl.store(position, following)
