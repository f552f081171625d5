import { chmodSync, existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { openWorld, type WorldOptions } from "../support/cli.ts";
import { API_KEY } from "../support/servers/index.ts";
import { localServer } from "./local-servers.ts";
import { settingsFile } from "./steps.ts";

async function patient(options: WorldOptions = {}) {
  const world = await openWorld({ wire: "anthropic", scripts: { main: [{ text: "OK" }] }, ...options });
  chmodSync(settingsFile(world), 0o600);
  return world;
}

test("a healthy installation has a line for each check, and exits 0", async () => {
  const world = await patient();
  const { code, stdout } = await world.run(["doctor"]);
  for (const name of "Node bash ripgrep SQLite Home Settings Keys Trust Model Context Sizes".split(" "))
    expect(stdout).toContain(`\n✓ ${name} `);
  expect(stdout).toContain("small: anthropic/claude-haiku-5-5");
  expect(stdout).not.toContain(API_KEY);
  expect(world.server.requests).toHaveLength(1);
  expect(code).toBe(0);
});

test("warnings are shown, and are no failure", async () => {
  const files = { ".flotilla/config.yaml": "permissions: { mode: all }" };
  const world = await patient({ files, settings: { modle: "x", models: { small: ["absent/tiny"] } } });
  const { code, stdout } = await world.run(["doctor"]);
  expect(stdout).toMatch(/! Settings .*Did you mean model/);
  expect(stdout).toMatch(/! Trust .*\n.*flotilla trust/);
  expect(stdout).toMatch(/! Sizes .*models.small/);
  expect(code).toBe(0);
});

test("each problem comes with its way out", async () => {
  const world = await patient({ env: { PATH: "/nonexistent" }, provider: { apiKey: "sk-wrong-one" } });
  chmodSync(settingsFile(world), 0o644);
  const { code, stdout } = await world.run(["doctor"]);
  expect(stdout).toMatch(/✗ bash +not found\n +Install bash/);
  expect(stdout).toMatch(/✗ Keys .*\n +Run chmod 600/);
  expect(stdout).toMatch(/✗ Model .*key was refused.*\n +Run flotilla setup/);
  expect(stdout).not.toContain("sk-wrong-one");
  expect(code).toBe(1);
});

test("a server that is down is named", async () => {
  const { url, host } = await localServer({});
  const { code, stdout } = await (await patient({ wire: "compatible", provider: { baseUrl: url } })).run(["doctor"]);
  expect(stdout).toContain(`the connection to http://${host} failed`);
  expect(code).toBe(1);
});

test("broken settings, no settings and an unusable home are problems, and nothing is created", async () => {
  const world = await patient();
  const folder = dirname(settingsFile(world));
  const failsWith = async (line: RegExp) =>
    expect(await world.run(["doctor"])).toMatchObject({ code: 1, stdout: expect.stringMatching(line), stderr: "" });
  world.write(settingsFile(world), "effort: heroic");
  await failsWith(/✗ Settings .*effort must be/);
  rmSync(folder, { recursive: true });
  await failsWith(/✗ Model +none is configured/);
  expect(existsSync(folder)).toBe(false);
  world.write(folder, "a file");
  await failsWith(/✗ Home /);
});
