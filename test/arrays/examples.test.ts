import { type Case, testAgainstNumpy } from "./against-numpy.js";

const WEIGHTS = `keys=fp32[2,2,6,8] values=fp32[2,2,6,8] embeddings=fp32[50,16] positions=fp32[6,16]
  norm1_gain=fp32[2,16] norm1_bias=fp32[2,16] qkv=fp32[2,16,48] qkv_bias=fp32[2,48] out=fp32[2,16,16] out_bias=fp32[2,16]
  norm2_gain=fp32[2,16] norm2_bias=fp32[2,16] up=fp32[2,16,64] up_bias=fp32[2,64] down=fp32[2,64,16] down_bias=fp32[2,16]
  final_gain=fp32[16] final_bias=fp32[16]`.replace(/\s+/g, " ");

const saxpy = (level: string, n: number): Case => [
  `a=2.5 x=fp32[${n}] y=fp32[${n}]`,
  `${level}(a, x, y)`,
  { example: "levels.tk", launches: 1 },
];

testAgainstNumpy([
  ...["arrays", "elements"].flatMap((level) => [saxpy(level, 1000), saxpy(level, 1003)]),
  [
    "x=fp32[20,48] w=fp32[48,100] b=fp32[100] r=fp32[20,100]",
    "block(x, w, b, r)",
    { example: "block.tk", launches: 2 },
  ],
  ["x=fp32[1,48] w=fp32[48,100] b=fp32[100] r=fp32[1,100]", "block(x, w, b, r)", { example: "block.tk", launches: 2 }],
  ["table=fp32[8,100] n=72 k=20", "in_order(table, n, k), by_page(table, n, k)", { example: "paged_forall.tk" }],
  [
    WEIGHTS,
    `
    tokens = [3]
    for position in range(3):
        tokens.append(decode(tokens[-1], position, ${WEIGHTS.replace(/=\S+/g, ",")}))
    return np.array(tokens)`,
    { example: "decoder.tk" },
  ],
]);
