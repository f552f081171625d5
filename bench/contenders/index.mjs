// How each contender is launched: `prepare` gives its arguments to node, and any variables that it needs.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROMPT } from "../workload.mjs";

const DEFAULT_MAX_PER_TURN = 48;
const USUAL_WINDOW = 200_000;
const TOKENS_PER_AGENT = 4000;

const script = (name, file) => ({
  name,
  wire: "chat",
  prepare: ({ baseUrl }) => ({ args: [join(import.meta.dirname, file), baseUrl, PROMPT] }),
});

export const bare = script("bare node:http", "bare.mjs");

export const openaiAgents = script("@openai/agents", "openai-agents.mjs");

/** `wire` is a key of the server's `WIRES`. But for "chat", it is also the name of a built-in provider. */
export const flotillaOn = (wire, name = `Flotilla on ${wire}`) => ({
  name,
  wire,
  prepare({ baseUrl, home, agentCount }) {
    const flotillaHome = join(home, ".flotilla");
    mkdirSync(flotillaHome);
    writeFileSync(join(flotillaHome, "config.yaml"), JSON.stringify(settingsFor(wire, baseUrl, agentCount)));
    return {
      args: [join(import.meta.dirname, "../../dist/cli.js"), "-p", PROMPT],
      env: { FLOTILLA_HOME: flotillaHome },
    };
  },
});

export const flotilla = flotillaOn("chat", "Flotilla");

function settingsFor(wire, baseUrl, agentCount) {
  const subagents = { maxConcurrent: agentCount, ...(agentCount > DEFAULT_MAX_PER_TURN && { maxPerTurn: agentCount }) };
  const contextWindow = Math.max(USUAL_WINDOW, agentCount * TOKENS_PER_AGENT);
  const server = { baseUrl, apiKey: "unused" };
  if (wire === "chat") {
    const local = { type: "openai-compatible", ...server, contextWindow };
    return { model: "local/bench", providers: { local }, subagents };
  }
  // With no model named, Flotilla takes the provider's default, and finds its window and price in the price list.
  const hosted = { type: wire, ...server, ...(contextWindow > USUAL_WINDOW && { contextWindow }) };
  return { providers: { [wire]: hosted }, subagents };
}
