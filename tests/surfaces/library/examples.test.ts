// The examples are compiled and run in a project that has only what installing the package would give it.
// So are the programs that came with the release. They show that old code still works, so never edit them to pass.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { LONG_RUN_FLAGS } from "../../support/quick-start.ts";
import { API_KEY } from "../../support/servers/index.ts";

const ROOT = join(import.meta.dirname, "../../..");
const FOLDERS = { examples: "examples", released: "tests/fixtures/released-programs" };
const project = mkdtempSync(join(tmpdir(), "flotilla-examples-"));
const run = promisify(execFile);

function link(name: string, into: string) {
  const path = join(project, into, "node_modules", name);
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules", name), path);
}

beforeAll(async () => {
  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const name of ["package.json", "dist"])
    cpSync(join(ROOT, name), join(project, "node_modules", manifest.name, name), { recursive: true });
  for (const name of [...Object.keys(manifest.dependencies), "@types/node"]) link(name, ".");
  const sources = Object.entries(FOLDERS).flatMap(([folder, origin]) => {
    cpSync(join(ROOT, origin), join(project, folder), { recursive: true });
    for (const name of ["zod", "@ai-sdk/openai"]) link(name, folder);
    return readdirSync(join(ROOT, origin)).map((name) => `${folder}/${name}`);
  });
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');

  const options = ["--strict", "--module", "nodenext", "--target", "es2023", "--types", "node"];
  const compiled = await run(
    process.execPath,
    [...LONG_RUN_FLAGS, join(ROOT, "node_modules/typescript/bin/tsc"), ...options, "--skipDefaultLibCheck", ...sources],
    { cwd: project },
  ).catch((error) => error);
  expect(compiled.stdout).toBe("");
}, 120_000);

afterAll(() => rmSync(project, { recursive: true }));

async function runExample(world: Awaited<ReturnType<typeof openWorld>>, path: string, ...args: string[]) {
  const env = { ...world.env, MODEL_URL: world.server.url, MODEL_KEY: API_KEY };
  const { stdout } = await run(process.execPath, [join(project, `${path}.js`), ...args], {
    cwd: world.cwd,
    env,
  });
  expect(world.server.violations).toEqual([]);
  return stdout;
}

describe.each(Object.keys(FOLDERS))("%s", (folder) => {
  test("ask.ts follows the orchestrator's sub-agents and prints its answer", async () => {
    const look = { task: "@@scout look around", description: "Look around", background: false };
    const world = await openWorld({
      scripts: { main: [{ calls: [["delegate_task", look]] }, { text: "One folder." }], scout: [{ text: "src" }] },
    });
    expect(await runExample(world, `${folder}/ask`)).toBe("a1 started: Look around\nOne folder.\n");
  });

  test("fan-out.ts reports on each folder, failures included", async () => {
    const world = await openWorld({ scripts: { src: [{ text: "The source." }], docs: [{ fault: "no-credit" }] } });
    expect(await runExample(world, `${folder}/fan-out`, "@@src", "@@docs")).toMatch(
      /^@@src: The source\.\n@@docs: failed, .*no credit/,
    );
  });

  test("own-model.ts runs on an AI SDK model at the price given", async () => {
    const world = await openWorld({ scripts: { main: [{ text: "Hello." }] } });
    const stdout = await runExample(world, `${folder}/own-model`);
    const { input, output } = world.server.requests[0].usage;
    expect(stdout).toBe(`Hello. ($${(input * 3 + output * 15) / 1e6})\n`);
  });

  test("own-tool.ts passes its own assertions", async () => {
    expect(await runExample(await openWorld(), `${folder}/own-tool`)).toBe("There are 7.\n");
  });
});

test("map.ts prints a typed row for each item", async () => {
  const world = await openWorld({ scripts: { main: [{ text: '{"kind":"bug"}' }] } });
  expect(await runExample(world, "examples/map")).toBe("0 bug\n1 bug\n");
});

test("the released way to ask for a typed result gives one", async () => {
  const world = await openWorld({ scripts: { main: [{ text: '{"bugs":3}' }] } });
  expect(await runExample(world, "released/typed-output")).toBe("3.0\n");
});

test("the manual quotes its example as it is", () => {
  const manual = readFileSync(join(ROOT, "docs/library.md"), "utf8");
  expect(manual).toContain(readFileSync(join(ROOT, "examples/own-tool.ts"), "utf8"));
});
