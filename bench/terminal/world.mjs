// A scratch home and workspace whose only provider is the benchmark's server.
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scrubbedEnvironment } from "../environment.mjs";
import { range } from "../workload.mjs";
import { AGENT_COUNT, CALLS_PER_TURN, notePath } from "./workload.mjs";

// The window is too large to fill, so that the long chat is never compacted.
export const LOCAL = { name: "local", model: "bench", contextWindow: 2_000_000 };
export const HOSTED = { name: "anthropic", model: "claude-sonnet-5-5" };

export function createWorld({ scratch, server }, { name, model, contextWindow } = LOCAL, more = {}) {
  const root = mkdtempSync(join(scratch, "world-"));
  const [home, cwd] = [join(root, "home"), join(root, "workspace")];
  const settings = {
    model: `${name}/${model}`,
    providers: { [name]: { baseUrl: server.baseUrl, apiKey: "unused", contextWindow } },
    subagents: { maxConcurrent: AGENT_COUNT },
    ...more,
  };
  write(join(home, ".flotilla/config.yaml"), JSON.stringify(settings));
  for (const call of range(CALLS_PER_TURN)) write(join(cwd, notePath(call)), `This is note ${call}.\n`.repeat(5));
  return { cwd, env: { ...scrubbedEnvironment(home), LANG: "C.UTF-8", TERM: "xterm-256color" } };
}

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
