// Runs each page of the manual from top to bottom, in a folder that holds examples/ and an installed tilec.
//
//   ```console   "$ " starts a command, which must succeed unless it ends in "# exits N". The lines under it must
//                appear in its output in that order, where "..." matches anything. The names of IR values are ignored,
//                and with "timed" so is every number.
//   ```python    must load. A first line "# NAME.tk" also saves it.
//   ```js        is run, or only saved if its first line is "// NAME.mjs". With "fragment", like ```ts, only parsed.
//   ```sh        holds npm commands, whose scripts must exist.
//
// "webgpu" after the language marks a block that needs an adapter.
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { transformSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { load } from "../src/index.js";
import { filesUnder, projectPath, readProjectFile, scratchFolder } from "./support/files.js";
import { machineHas } from "./support/machine.js";
import { outputOf, runProgram, TILEC } from "./support/programs.js";

const PAGES = ["README.md", "examples/README.md", ...filesUnder("docs", ".md")];
const FENCE = /^```(.*)\n([\s\S]*?)^```$/gm;
const { scripts } = JSON.parse(readProjectFile("package.json"));

const RUNNERS = {
  console(text, folder, tags) {
    for (const exchange of text.replaceAll("\\\n", " ").split(/^\$ /m).slice(1)) {
      const [command, ...shown] = exchange.trimEnd().split("\n");
      if (needsMissingAdapter(command)) continue;
      const { status, output } = runProgram(process.execPath, nodeArguments(command), folder);
      expect(status, `${command}\n${output}`).toBe(Number(command.match(/# exits (\d+)$/)?.[1] ?? 0));
      expectInOrder(shown, output, tags.includes("timed"));
    }
  },
  python(text, folder) {
    load(text, { fileName: save(text, /^# (\S+\.(?:tk|py))\n/, folder) });
  },
  js(text, folder, tags) {
    if (tags.includes("fragment")) transformSync(text);
    else if (!save(text, /^\/\/ (\S+\.m?js)\n/, folder)) {
      writeFileSync(join(folder, "snippet.mjs"), text);
      outputOf(process.execPath, ["snippet.mjs"], folder);
    }
  },
  ts(text) {
    transformSync(text, { loader: "ts" });
  },
  sh(text) {
    expect(text, "a tilec command belongs in a console block, where it is run").not.toMatch(/^tilec /m);
    for (const [, name] of text.matchAll(/^npm (?:run |(?=start|test))([\w:-]+)/gm))
      expect(scripts).toHaveProperty([name]);
  },
};

const needsMissingAdapter = (command) =>
  !machineHas.webgpu && /\bwebgpu\b/.test(command) && !/\bcompile\b/.test(command);

function save(text, namePattern, folder) {
  const name = text.match(namePattern)?.[1];
  if (!name) return undefined;
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
  return name;
}

function nodeArguments(command) {
  const quoted = command.replace(/^npx |\s# .*$/g, "").match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g);
  const [program, ...words] = quoted.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
  expect(["tilec", "node"], command).toContain(program);
  return program === "tilec" ? [TILEC, ...words] : words;
}

function expectInOrder(shown, output, timed) {
  const normal = (line) =>
    (timed ? line.replace(/\d[\d.,]*( ?(?:[nµm]?s)\b)?/g, "0") : line)
      .replace(/%\w+/g, "%")
      .replace(/\s+/g, " ")
      .trim();
  const lines = output.split("\n").map(normal);
  let next = 0;
  for (const line of shown.filter((line) => !/^\s*(\.\.\.)?\s*$/.test(line))) {
    const pieces = normal(line.replaceAll("...", "\0")).split("\0");
    const pattern = new RegExp(`^${pieces.map((piece) => piece.replace(/[^\w ]/g, "\\$&")).join(".*")}$`);
    next = 1 + lines.findIndex((candidate, index) => index >= next && pattern.test(candidate));
    expect(next, `the page shows\n${line}\nbut the output is\n${output}`).toBeGreaterThan(0);
  }
}

function userFolder() {
  const folder = scratchFolder({ "package.json": '{ "type": "module" }' });
  cpSync(projectPath("examples"), join(folder, "examples"), { recursive: true });
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(projectPath(), join(folder, "node_modules/tilec"), "junction");
  symlinkSync(projectPath("node_modules/webgpu"), join(folder, "node_modules/webgpu"), "junction");
  return folder;
}

function anchorsOf(page) {
  const headings = readProjectFile(page)
    .replace(FENCE, "")
    .match(/(?<=^#+ ).*/gm);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

describe.each(PAGES)("%s", (page) => {
  const text = readProjectFile(page);
  const blocks = Array.from(text.matchAll(FENCE), ([, info, body]) => ({ tags: info.split(" "), body })).filter(
    ({ tags }) => tags[0] in RUNNERS && (machineHas.webgpu || !tags.includes("webgpu")),
  );

  if (blocks.length > 0) {
    test("its commands and snippets work", () => {
      const folder = userFolder();
      for (const { tags, body } of blocks) RUNNERS[tags[0]](body, folder, tags);
    });
  }

  test("its links lead somewhere, and the README leads to it", () => {
    const prose = text.replace(FENCE, "").replace(/`[^`\n]*`/g, "");
    for (const [link, path, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = path ? posix.join(posix.dirname(page), path) : page;
      expect(existsSync(projectPath(target)), link).toBe(true);
      if (anchor) expect(anchorsOf(target), link).toContain(anchor);
    }
    if (page !== "README.md") expect(readProjectFile("README.md")).toContain(`](${page})`);
  });
});
