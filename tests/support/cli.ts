// Runs the built command line as a user would: in a scratch home and workspace, against a mock model server.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { quickStart } from "./quick-start.ts";
import { API_KEY, type CloudWire, type Scripts, type ServerOptions, startServer, type Wire } from "./servers/index.ts";
import { eventually } from "./wait.ts";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const KILL_GRACE_MS = 2000;

/** Node's arguments for the command. At a `speed` above 1, its pacing takes that much less time. */
export const cliArgs = (speed = 1) => [
  ...quickStart(),
  ...(speed === 1 ? [] : [`--import=${new URL(`fast-sleep.mjs?speed=${speed}`, import.meta.url)}`]),
  CLI,
];

export const MODELS: Record<Wire, string> = {
  anthropic: "anthropic/claude-sonnet-5-5",
  openai: "openai/gpt-6-sol",
  google: "google/gemini-3.8-flash",
  openrouter: "openrouter/anthropic/claude-sonnet-5.5",
  ollama: "ollama/qwen3",
  compatible: "local/big",
};

export const CLOUD_MODELS: Record<CloudWire, string> = {
  azure: "azure/team-main",
  vertex: "vertex/gemini-3.8-flash",
  bedrock: "bedrock/us.anthropic.claude-sonnet-5-5",
};

export interface WorldOptions {
  wire?: Wire | CloudWire;
  server?: ServerOptions;
  scripts?: Scripts;
  /** Merged into the settings file. */
  settings?: { providers?: Record<string, object>; [key: string]: unknown };
  /** Merged into the entry of the provider that points at the server. */
  provider?: object;
  files?: Record<string, string>;
  env?: Record<string, string>;
}

interface StartOptions {
  /** Piped in, and then closed. `null` leaves the pipe open, to be written through `child.stdin`. */
  stdin?: string | null;
  speed?: number;
}

export async function openWorld(options: WorldOptions = {}) {
  const { wire = "compatible", scripts = {}, files = {} } = options;
  const server = await startServer(wire, scripts, options.server);
  const root = realpathSync(mkdtempSync(join(tmpdir(), "flotilla-")));
  const home = join(root, "home");
  const cwd = join(root, "workspace");
  const env = { PATH: process.env.PATH, LANG: process.env.LANG ?? "C.UTF-8", HOME: home, ...options.env };
  const children: ChildProcess[] = [];

  onTestFinished(async () => {
    await Promise.all(children.map(end));
    await server.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });

  const read = (path: string) => readFileSync(resolve(cwd, path), "utf8");

  function write(path: string, content: string) {
    const file = resolve(cwd, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }

  function start(args: string[], { stdin = "", speed }: StartOptions = {}) {
    const child = spawn(process.execPath, [...cliArgs(speed), ...args], { cwd, env });
    children.push(child);
    // A child may exit without reading its input.
    child.stdin.on("error", () => {});
    if (stdin !== null) child.stdin.end(stdin);
    return watch(child);
  }

  const run = (args: string[], startOptions?: StartOptions) => start(args, startOptions).exited;

  async function json(...args: string[]) {
    const { code, stdout, stderr } = await run(["--json", "-p", ...args]);
    expect(server.violations, "the model server refused requests").toEqual([]);
    expect(stdout, `exit code ${code} and no output; stderr: ${stderr}`).not.toBe("");
    const lines = stdout.trimEnd().split("\n");
    const events = lines.map((line) => JSON.parse(line));
    return { ...events.at(-1), code, events, stderr };
  }

  const from = (name: string) => server.requests.filter((request) => request.name === name);
  /** Resolves with the latest request of that agent, once it has been told the text. */
  const told = (name: string, text: string) => eventually(() => from(name).findLast(({ told }) => told.includes(text)));

  mkdirSync(cwd);
  write(join(home, ".flotilla", "config.yaml"), stringify(settingsFor(wire, server.url, options)));
  for (const [path, content] of Object.entries(files)) write(path, content);
  return { server, home, cwd, env, read, write, start, run, json, from, told };
}

function settingsFor(wire: Wire | CloudWire, baseUrl: string, { settings, provider }: WorldOptions) {
  const name = wire === "compatible" ? "local" : wire;
  const entry = {
    ...(wire === "compatible" && { type: "openai-compatible" }),
    ...(wire in CLOUD_MODELS && { type: wire }),
    baseUrl,
    ...(wire !== "ollama" && { apiKey: API_KEY }),
    ...settings?.providers?.[name],
    ...provider,
  };
  // A test must not depend on whether this machine has a sandbox.
  const permissions = { sandbox: false, ...(settings?.permissions as object) };
  const model = { ...MODELS, ...CLOUD_MODELS }[wire];
  return { model, ...settings, permissions, providers: { ...settings?.providers, [name]: entry } };
}

/** `stdout` and `stderr` grow while the child runs. */
function watch(child: ChildProcess) {
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const exited = once(child, "close").then(() => ({
    code: child.exitCode,
    stdout: output.stdout,
    stderr: output.stderr,
  }));
  return Object.assign(output, { child, exited });
}

/** Asks first, so that the child can end the commands that it started. */
async function end(child: ChildProcess) {
  if (!child.kill("SIGTERM")) return;
  const force = setTimeout(() => child.kill("SIGKILL"), KILL_GRACE_MS);
  await once(child, "exit");
  clearTimeout(force);
}
