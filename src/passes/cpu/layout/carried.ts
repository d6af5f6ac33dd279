/** Tiles that pass through control flow go through buffers instead, and only scalars are still carried. */

import { Builder, Junction, named, type Op, type Value } from "../../../ir/index.js";
import { isTile } from "./accesses.js";
import { type Region, read } from "./buffers.js";
import type { Destinations } from "./destinations.js";

export function bufferizeCarried(op: Op, destinations: Destinations): void {
  // The exit of a while loop comes first, so that its entry can use the same buffers.
  for (const junction of Junction.allOf(op).reverse()) {
    const slots = junction.slots.map(({ index }) => index).filter((index) => isTile(junction.outputs(index)[0]));
    const regions = slots.map((index): Region => {
      const outermost = junction.outputs(index).at(-1) as Value;
      return destinations.wanted(outermost) ?? destinations.fresh(Builder.before(op), outermost);
    });
    slots.forEach((index, i) => {
      junction.inputs(index).forEach((input, sender) => {
        destinations.deliver(Builder.before(junction.sendingOps[sender]), regions[i], input);
      });
    });
    slots.forEach((index, i) => {
      for (const output of junction.outputs(index)) {
        output.replaceUses(named(output.name, read(Builder.following(output), regions[i])));
      }
    });
    for (const index of slots.reverse()) junction.removeSlot(index);
  }
}
