import { chmodSync, lstatSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { openWorld } from "../support/cli.ts";
import { API_KEY, type Reply, type Wire } from "../support/servers/index.ts";
import { openTerminal } from "../support/terminal.ts";
import { answer, pick, settingsFile } from "./steps.ts";

const modeOf = (path: string) => statSync(path).mode & 0o777;

/** The provider's baseUrl is the mock's, and it has no key. */
const keyless = (wire: Wire = "anthropic", reply: Reply = { text: "OK" }) =>
  openWorld({ wire, provider: { apiKey: undefined }, settings: { model: undefined }, scripts: { main: [reply] } });

async function paste(world: Parameters<typeof openTerminal>[0], key: string, provider = "Anthropic", hasKey = false) {
  const terminal = openTerminal(world, ["setup"]);
  await pick(terminal, "Paste an API key");
  await pick(terminal, provider);
  if (hasKey) await pick(terminal, "Paste another key");
  await answer(terminal, `Paste your ${provider} key`, key);
  return terminal;
}

test.each(["Anthropic", "OpenAI", "Google", "OpenRouter"])(
  "a key of %s is tried, hidden and kept private",
  async (label) => {
    const wire = label.toLowerCase() as Wire;
    const world = await keyless(wire);
    const file = settingsFile(world);
    chmodSync(file, 0o644);
    chmodSync(dirname(file), 0o755);
    const terminal = await paste(world, `  ${API_KEY}\n`, label);
    expect(await terminal.exited, terminal.all()).toBe(0);
    expect(terminal.all()).toContain("The key works.");
    expect(terminal.seen.bytes).not.toContain(API_KEY);
    expect(world.server.violations).toEqual([]);
    expect(parse(world.read(file))).toEqual({
      model: `${wire}/${world.server.requests[0].model}`,
      providers: { [wire]: { baseUrl: world.server.url, apiKey: API_KEY } },
      permissions: { sandbox: false },
    });
    expect([modeOf(file), modeOf(dirname(file))]).toEqual([0o600, 0o700]);
    expect(readdirSync(dirname(file))).toEqual(["config.yaml"]);
  },
);

test("a refused key is named as the cause, and another can be pasted", async () => {
  const world = await keyless();
  const terminal = await paste(world, "sk-wrong");
  await terminal.shows("the API key was refused");
  await pick(terminal, "Paste another key");
  await answer(terminal, "Paste your", "two words");
  await answer(terminal, "That is not a key", `export ANTHROPIC_API_KEY="${API_KEY}"`);
  expect(await terminal.exited).toBe(0);
  expect(parse(world.read(settingsFile(world))).providers.anthropic.apiKey).toBe(API_KEY);
});

test("a provider that has a key is chosen again without pasting it", async () => {
  const world = await openWorld({
    wire: "anthropic",
    settings: { model: "ollama/qwen3" },
    scripts: { main: [{ text: "OK" }] },
  });
  const terminal = openTerminal(world, ["setup"]);
  await pick(terminal, "Paste an API key");
  await pick(terminal, "Anthropic");
  await pick(terminal, "Use that key");
  expect(await terminal.exited).toBe(0);
  expect(parse(world.read(settingsFile(world))).model).toMatch(/^anthropic\//);
});

test("a key with no credit can be saved anyway", async () => {
  const world = await keyless("anthropic", { fault: "no-credit" });
  const terminal = await paste(world, API_KEY);
  await terminal.shows("no credit");
  await pick(terminal, "Save it anyway");
  expect(await terminal.exited).toBe(0);
  expect(world.read(settingsFile(world))).toContain(API_KEY);
});

test("Esc during the trial writes nothing", async () => {
  const world = await keyless("anthropic", { text: "OK", delayMs: 30_000 });
  const before = world.read(settingsFile(world));
  const terminal = await paste(world, API_KEY);
  await terminal.shows("Trying it");
  terminal.press("escape");
  expect(await terminal.exited).toBe(130);
  expect(world.read(settingsFile(world))).toBe(before);
});

test("a linked file keeps its link, BOM, line ends, comments, indent and spelling", async () => {
  const world = await keyless();
  const text = (key: string) =>
    [
      "\ufeff# Mine",
      "Model: anthropic/claude-haiku-5-5 # cheap",
      "",
      "providers:",
      "    Anthropic:",
      `        base_url: "${world.server.url}"`,
      `        api_key: ${key} # from May`,
      "budget: { usd: 5 }",
      "",
    ].join("\r\n");
  world.write("dotfiles/flotilla.yaml", text("sk-old"));
  rmSync(settingsFile(world));
  symlinkSync(`${world.cwd}/dotfiles/flotilla.yaml`, settingsFile(world));
  expect(await (await paste(world, API_KEY, "Anthropic", true)).exited).toBe(0);
  expect(world.read("dotfiles/flotilla.yaml")).toBe(text(API_KEY));
  expect(lstatSync(settingsFile(world)).isSymbolicLink()).toBe(true);
  expect(modeOf(settingsFile(world))).toBe(0o600);
});

test("a key is not written where an anchor would hand it to another provider", async () => {
  const world = await keyless();
  const before = `providers:\n  anthropic: &shared { baseUrl: "${world.server.url}" }\n  other: *shared\n`;
  world.write(settingsFile(world), before);
  const terminal = await paste(world, API_KEY);
  expect(await terminal.exited).toBe(1);
  expect(terminal.all().replaceAll("\n", "")).toContain("anchors");
  expect(world.read(settingsFile(world))).toBe(before);
});

test("with no terminal, setup and a headless run exit 2 and name the ways", async () => {
  const world = await openWorld();
  rmSync(settingsFile(world));
  const [setup, headless] = await Promise.all([world.run(["setup"]), world.run(["-p", "Hi"])]);
  expect(setup).toMatchObject({ code: 2, stderr: expect.stringMatching(/ANTHROPIC_API_KEY.*local server/s) });
  expect(headless).toMatchObject({ code: 2, stderr: expect.stringMatching(/flotilla setup.*flotilla demo/s) });
});
