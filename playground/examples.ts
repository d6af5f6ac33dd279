import add from "../examples/add.tk";
import attention from "../examples/attention.tk";
import block from "../examples/block.tk";
import fused from "../examples/fused.tk";
import gelu from "../examples/gelu.tk";
import layerNorm from "../examples/layer_norm.tk";
import levels from "../examples/levels.tk";
import matmul from "../examples/matmul.tk";
import pagedForall from "../examples/paged_forall.tk";
import pagedLookup from "../examples/paged_lookup.tk";
import saxpy from "../examples/saxpy.tk";
import softmax from "../examples/softmax.tk";
import stride2 from "../examples/stride2.tk";
import type { Sketch } from "./protocol.js";

/** `values` is written as `NAME=VALUE NAME=VALUE`. */
function sketch(source: string, kernel: string, grid: string, values: string): Sketch {
  return { source, kernel, grid, values: Object.fromEntries(values.split(" ").map((pair) => pair.split("="))) };
}

const BY_BLOCK = "cdiv(n, BLOCK)";
const ADD_VALUES = "BLOCK=256 x_ptr=arange:1400 y_ptr=ones:1400 out_ptr=zeros:1400 n=1400";
const LEVELS_VALUES = "a=2.5 x=arange:1003 y=ones:1003";

/** The menu. Launches are small, because Run also checks each access in the interpreter. */
export const EXAMPLES: Readonly<Record<string, Sketch>> = {
  "Vector add": sketch(add, "add", BY_BLOCK, ADD_VALUES),
  SAXPY: sketch(saxpy, "saxpy", BY_BLOCK, "BLOCK=256 a=2.5 x_ptr=arange:1003 y_ptr=ones:1003 n=1003"),
  "Stride-2 load": sketch(stride2, "every_second", BY_BLOCK, "BLOCK=8 x_ptr=arange:70 out_ptr=zeros:35 n=35"),
  GELU: sketch(gelu, "gelu", BY_BLOCK, "APPROXIMATE=False BLOCK=1024 x_ptr=randn:100000 out_ptr=zeros:100000 n=100000"),
  Softmax: sketch(softmax, "softmax", "128", "BLOCK=1024 x_ptr=randn:128x781 out_ptr=zeros:128x781 cols=781"),
  "Layer norm": sketch(
    layerNorm,
    "layer_norm",
    "128",
    "BLOCK=1024 x_ptr=randn:128x768 gain_ptr=ones:768 bias_ptr=zeros:768 out_ptr=zeros:128x768 cols=768 eps=1e-5",
  ),
  Matmul: sketch(
    matmul,
    "matmul",
    "cdiv(M, BM), cdiv(N, BN)",
    "BM=64 BN=64 BK=16 a_ptr=randn:160x256 b_ptr=randn:256x128 c_ptr=zeros:160x128 M=160 N=128 K=256",
  ),
  "Flash attention": sketch(
    attention,
    "attention",
    "cdiv(length, BM), 2",
    "DIM=64 BM=32 BN=32 q_ptr=randn:2x112x64 k_ptr=randn:2x112x64 v_ptr=randn:2x112x64 out_ptr=zeros:2x112x64 length=112 scale=0.125",
  ),
  "Fused bias, GELU and norm": sketch(
    fused,
    "fused",
    "128",
    "BLOCK=1024 x_ptr=randn:128x768 bias_ptr=randn:768 residual_ptr=randn:128x768 out_ptr=zeros:128x768 cols=768",
  ),
  "Paged lookup": sketch(pagedLookup, "in_order", "128", "ENTRIES=16 table_ptr=randn:128x8192 out_ptr=zeros:32768"),
  "NumPy: SAXPY": sketch(levels, "arrays", "", LEVELS_VALUES),
  "NumPy: a fused block": sketch(block, "block", "", "x=randn:64x128 w=randn:128x128 b=randn:128 r=randn:64x128"),
  "forall: SAXPY": sketch(levels, "elements", "", LEVELS_VALUES),
  "forall: paged lookup": sketch(pagedForall, "in_order", "", "table=randn:128x1024 queries=4096 entries=16"),
  "A bug for Run to find": sketch(add.replace("offsets < n", "offsets <= n"), "add", BY_BLOCK, ADD_VALUES),
};
