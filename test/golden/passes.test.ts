// Each file in fixtures/passes runs one pass on one idea. `npm run golden` rewrites the part under EXPECT.
import { expect, test } from "vitest";
import { parseModule, printModule, SourceFile } from "../../src/ir/index.js";
import { PASSES, runPass } from "../../src/passes/pipeline.js";
import { filesUnder, projectPath, readProjectFile } from "../support/files.js";

const EXPECT = "// EXPECT:\n";
const fixtures = filesUnder("fixtures/passes", ".mlir");

const parse = (path: string, text: string) => parseModule(new SourceFile(path, text));

test.each(fixtures)("%s", async (path) => {
  const [input] = readProjectFile(path).split(EXPECT);
  const names = input.match(/^\/\/ RUN: tilec opt %s --pass[ =](\S+)\n/)?.[1].split(",");
  expect(names, "the first line is `// RUN: tilec opt %s --pass NAME`").toBeDefined();

  const module = parse(path, input);
  for (const name of names) {
    expect([...PASSES.keys()]).toContain(name);
    runPass(module, PASSES.get(name), { verify: true });
  }
  const output = printModule(module);
  expect(printModule(parse(path, output)), "the output parses back").toBe(output);

  const commented = output.replace(/^(?=.)/gm, "// ");
  await expect(input + EXPECT + commented).toMatchFileSnapshot(projectPath(path));
});
