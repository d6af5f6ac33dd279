// Each file in fixtures/passes runs one pass on one idea. `npm run golden` rewrites the part under EXPECT.
import { expect, test } from "vitest";
import { passesFor, runPass } from "../../src/driver/pipeline.js";
import { CompileError, parseModule, printModule, SourceFile } from "../../src/ir/index.js";
import { filesUnder, projectPath, readProjectFile } from "../support/files.js";

const EXPECT = "// EXPECT:\n";
const fixtures = filesUnder("fixtures/passes", ".mlir");

const parse = (path: string, text: string) => parseModule(new SourceFile(path, text));

/** The module after a fixture's passes, or the error that one reports; and the passes that did either. */
function run(path: string) {
  const [input] = readProjectFile(path).split(EXPECT);
  const names = input.match(/^\/\/ RUN: tilec opt %s --pass[ =](\S+)\n/)?.[1].split(",");
  expect(names, "the first line is `// RUN: tilec opt %s --pass NAME`").toBeDefined();

  const module = parse(path, input);
  const acted: string[] = [];
  for (const name of names) {
    expect([...passesFor().keys()]).toContain(name);
    const before = printModule(module);
    try {
      runPass(module, passesFor(module.attrs.target?.kind).get(name), { verify: true });
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      return { input, output: `error: ${error.diagnostic.message}\n`, acted: [...acted, name] };
    }
    if (printModule(module) !== before) acted.push(name);
  }
  const output = printModule(module);
  expect(printModule(parse(path, output)), "the output parses back").toBe(output);
  return { input, output, acted };
}

test.each(fixtures)("%s", async (path) => {
  const { input, output } = run(path);
  await expect(input + EXPECT + output.replace(/^(?=.)/gm, "// ")).toMatchFileSnapshot(projectPath(path));
});

test("every pass has a fixture that would fail if the pass did nothing", () => {
  const acted = new Set(fixtures.flatMap((path) => run(path).acted));
  expect([...passesFor().keys()].filter((name) => !acted.has(name))).toEqual([]);
});
