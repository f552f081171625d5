import { chmodSync, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { DEFAULT_MODEL } from "../../../src/engine/local-model/requirements.ts";
import { answer, pick, settingsFile } from "../../cli/steps.ts";
import { openWorld } from "../../support/cli.ts";
import { openTerminal, type Terminal } from "../../support/terminal.ts";
import { eventually } from "../../support/wait.ts";
import { begin, FAKE_LLAMA, installFakeLlama, RUNTIME_FOLDER, serve, weights } from "./fixtures.ts";

const NPM = `#!/bin/sh
case "$*" in install*--ignore-scripts*) ;; *) exit 9 ;; esac
grep -q '"node-llama-cpp":"3.21.1"' package.json || exit 9
[ -e "$HOME/offline" ] && rm "$HOME/offline" && echo "npm error network is down" >&2 && exit 1
mkdir -p node_modules/node-llama-cpp/dist && cd node_modules/node-llama-cpp
echo '{"type":"module"}' > package.json && cp '${FAKE_LLAMA}' dist/index.js
`;

/** No model is configured. The hub sends 2 MB of the default model, and then waits. */
async function machine({ memory = 16e9, disk = 50e9 } = {}) {
  const world = await openWorld();
  const hub = await serve((request, response) => {
    begin(request, response, DEFAULT_MODEL.bytes);
    response.write(Buffer.alloc(2e6));
  });
  world.write(settingsFile(world), "");
  world.write("bin/npm", NPM);
  chmodSync(join(world.cwd, "bin/npm"), 0o755);
  world.write(
    "size.cjs",
    `process.availableMemory = () => ${memory};
    require("node:os").totalmem = () => ${memory * 1.5};
    require("node:fs").statfsSync = () => ({ bavail: ${disk}, bsize: 1 });`,
  );
  const env = {
    PATH: `${world.cwd}/bin:${world.env.PATH}`,
    HF_ENDPOINT: hub.url,
    NODE_OPTIONS: "--require ./size.cjs",
  };
  async function open(model: string, ...args: string[]): Promise<Terminal> {
    const terminal = openTerminal(world, args, { env, columns: 160 });
    await pick(terminal, "Run a model on this machine");
    await pick(terminal, model);
    return terminal;
  }
  return { world, hub, open, home: join(world.home, ".flotilla") };
}

test("a chat with no model installs the package after a yes, and answers from the user's file", async () => {
  const { world, hub, open, home } = await machine();
  world.write("my model.gguf", weights({ trainContextSize: 12_000, main: [{ text: "Ahoy from the file." }] }));
  world.write(join(world.home, "offline"), "");
  const terminal = await open("A GGUF file", "Say ahoy");
  await answer(terminal, "path", "size.cjs");
  await terminal.shows("is not a GGUF file");
  terminal.press("ctrl+u");
  await answer(terminal, "path", "'my model.gguf'");
  await terminal.shows("node-llama-cpp 3.21.1 from npm");
  expect(existsSync(join(home, "runtime"))).toBe(false);
  await pick(terminal, "Yes");
  await terminal.shows("network is down");
  await pick(terminal, "Try again");
  await terminal.shows("Ahoy from the file.");
  expect(parse(world.read(settingsFile(world)))).toEqual({
    model: "gguf/my-model",
    providers: {
      gguf: { type: "gguf", file: join(world.cwd, "my model.gguf"), contextWindow: 12_000, maxRequests: 2 },
    },
  });
  expect([hub.seen, readdirSync(join(home, "runtime"))]).toEqual([[], [RUNTIME_FOLDER.split("/")[1]]]);
});

test("a model that does not load as planned gets fewer sequences", async () => {
  const { world, open, home } = await machine();
  installFakeLlama(world.write, home);
  world.write("model (1).gguf", weights({ mostSequences: 1, main: [{ text: "OK" }] }));
  const terminal = await open("A GGUF file", "setup");
  await answer(terminal, "path", "model\\ \\(1\\).gguf");
  await terminal.shows("It runs 1 request at once");
  await eventually(() => parse(world.read(settingsFile(world)))?.providers.gguf.maxRequests === 1);
});

test("the chat says that the model is loading, and quitting does not wait for it", async () => {
  const { world, home } = await machine();
  installFakeLlama(world.write, home);
  world.write(`${home}/models/slow.gguf`, weights({ loadsForever: true }));
  world.write(settingsFile(world), "model: gguf/slow\nproviders: { gguf: { file: slow.gguf } }");
  const terminal = openTerminal(world, ["Say ahoy"]);
  await terminal.shows("Loading the model");
  terminal.press("ctrl+d");
  expect(await terminal.exited).toBe(0);
});

test("doctor gives the context that the model was trained for, if that is less", async () => {
  const { world, home } = await machine();
  installFakeLlama(world.write, home);
  world.write(`${home}/models/tiny.gguf`, weights({ trainContextSize: 8192, main: [{ text: "OK" }] }));
  world.write(settingsFile(world), "model: gguf/tiny\nproviders: { gguf: { file: tiny.gguf } }");
  expect((await world.start(["doctor"]).exited).stdout).toMatch(/Context +8,192 tokens/);
});

test("Ctrl+C keeps the part of a download, and the next setup goes on from there", async () => {
  const { world, hub, open, home } = await machine();
  installFakeLlama(world.write, home);
  const part = join(home, "models", `${DEFAULT_MODEL.file}.part`);
  for (const megabytes of [2, 4]) {
    const terminal = await open("Qwen3.5 4B", "setup");
    await pick(terminal, "Yes");
    await terminal.shows(`░ 0% · Downloading: ${megabytes} MB of 2.7 GB`);
    await eventually(() => statSync(part).size === megabytes * 1e6);
    terminal.press("ctrl+c");
    expect(await terminal.exited).toBe(130);
    expect(terminal.all()).toContain("is kept");
  }
  expect(hub.seen.map(({ range }) => range)).toEqual([undefined, "bytes=2000000-"]);
  expect([statSync(part).size, world.read(settingsFile(world))]).toEqual([4e6, ""]);
});

test.each([
  [{ disk: 1e9 }, /too little disk space.*3\.5 GB, and 1\.0 GB are free/],
  [{ memory: 2e9 }, /too little memory.*4\.4 GB, and 2\.0 GB are free[\s\S]*❯ Cancel/],
])("a machine with %o is told before anything is fetched", async (size, message) => {
  const { hub, open, home } = await machine(size);
  const terminal = await open("Qwen3.5 4B", "setup");
  await terminal.shows(message);
  if ("memory" in size) terminal.press("enter");
  expect(await terminal.exited).toBe(130);
  expect([hub.seen, existsSync(join(home, "runtime"))]).toEqual([[], false]);
});
