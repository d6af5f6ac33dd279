/**
 * Cuts vectors into pieces of at most four lanes, as WGSL has them.
 *   before:  %y = math.exp %x : vector<8xf32>
 *   after:   %y0 = math.exp %x0 : vector<4xf32>;  %y1 = math.exp %x1 : vector<4xf32>
 */
import { definePass } from "../../../ir/index.js";
import { splitVectorsIn } from "../../legalize/split-vectors.js";

export const splitVectors = definePass("split-vectors", "Cuts vectors into pieces of four lanes.", ({ body }) =>
  splitVectorsIn(body, { lanes: 4, cuts: ({ kind }) => kind === "vector" }),
);
