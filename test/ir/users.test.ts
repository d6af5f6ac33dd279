import fc from "fast-check";
import { expect, test } from "vitest";
import { Marks } from "../../src/ir/marks.js";
import { Users } from "../../src/ir/users.js";

test("the users of a value behave as a set, in order, however many there are", () => {
  const ops = Array.from({ length: 20 }, (_, number) => ({ number }));
  const step = fc.tuple(fc.constantFrom("add", "add", "delete"), fc.constantFrom(...ops));
  const property = fc.property(fc.array(step, { maxLength: 80, size: "max" }), (steps) => {
    const [users, model] = [new Users(), new Set()];
    for (const [method, op] of steps) {
      users[method](op);
      model[method](op);
      expect([[...users], users.size, users.has(op)]).toEqual([[...model], model.size, model.has(op)]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a member has the mark of the set that took it last", () => {
  const [first, second, member] = [new Marks(), new Marks(), { mark: 0 }];
  expect([first.has(member), first.add(member), first.add(member)]).toEqual([false, true, false]);
  second.add(member);
  expect([first.has(member), second.has(member)]).toEqual([false, true]);
  second.delete(member);
  expect(second.has(member)).toBe(false);
});
