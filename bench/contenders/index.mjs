// How each contender is launched: `prepare` gives its arguments to node, and any variables that it needs.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROMPT } from "../workload.mjs";

const DEFAULT_MAX_PER_TURN = 48;

const script = (name, file) => ({
  name,
  prepare: ({ baseUrl }) => ({ args: [join(import.meta.dirname, file), baseUrl, PROMPT] }),
});

export const bare = script("bare node:http", "bare.mjs");

export const openaiAgents = script("@openai/agents", "openai-agents.mjs");

export const flotilla = {
  name: "Flotilla",
  prepare({ baseUrl, home, agentCount }) {
    const flotillaHome = join(home, ".flotilla");
    mkdirSync(flotillaHome);
    writeFileSync(join(flotillaHome, "config.yaml"), flotillaConfig(baseUrl, agentCount));
    return {
      args: [join(import.meta.dirname, "../../dist/cli.js"), "-p", PROMPT],
      env: { FLOTILLA_HOME: flotillaHome },
    };
  },
};

const flotillaConfig = (baseUrl, agentCount) => `model: local/bench
providers:
  local:
    type: openai-compatible
    baseUrl: ${baseUrl}
    apiKey: unused
    contextWindow: ${Math.max(200_000, agentCount * 4000)}
subagents:
  maxConcurrent: ${agentCount}
${agentCount > DEFAULT_MAX_PER_TURN ? `  maxPerTurn: ${agentCount}\n` : ""}`;
