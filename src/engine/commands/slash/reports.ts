// Commands that only show something.
import { describeCounts, mapReasonOf, placeOf } from "../../../display/index.ts";
import {
  type Agent,
  activeMsOf,
  type FleetState,
  findAgentOrItem,
  isLive,
  MAIN_REF,
  mainOf,
  reasonOf,
  runOf,
  subagentsOf,
  tokensOf,
  type Usage,
} from "../../../protocol/index.ts";
import { counted, formatCount, formatDuration, formatTable, formatUsd, oneLine } from "../../../text/index.ts";
import { limitsIn } from "../../fleet/index.ts";
import { readItem } from "../../map/index.ts";
import { backgroundLimitOf, concurrencyOf, sourceOf } from "../../settings/index.ts";
import type { Handlers } from "../context.ts";
import { exportAgent } from "../export.ts";

export const reportCommands: Handlers<"agents" | "agents view" | "agents config" | "cost" | "mcp"> = {
  async mcp({ mcp, setup }) {
    await mcp.ready(new AbortController().signal);
    const servers = mcp.report().map(({ name, tools, problems }) => {
      const lines = [oneLine(tools.join(", "), 2000), ...problems].filter(Boolean);
      return [`${name}: ${counted(tools.length, "tool")}`, ...lines].join("\n  ");
    });
    const waiting = setup.configuration.untrusted.filter((text) => text.includes("mcpServers"));
    return (
      [...servers, ...waiting].join("\n") ||
      "There is no MCP server. Add one to mcpServers in config.yaml, or to .mcp.json."
    );
  },

  agents(services) {
    const { state } = services.ledger;
    const agents = subagentsOf(state);
    const { kinds } = services.setup;
    kinds.refresh();
    const kindRows = kinds.all.map(({ name, description, unlisted }) => [
      name,
      (unlisted ? `(${unlisted}) ` : "") + oneLine(description, 100),
    ]);
    const sections = {
      "At work": agents.filter(isLive).map((agent) => rowOf(state, agent)),
      Ended: agents.filter((agent) => !isLive(agent)).map((agent) => rowOf(state, agent)),
      Roster: kindRows,
      "Agent files": kinds.notes.map(({ file, text }) => [oneLine(`${file} ${text}.`, 1000)]),
    };
    const tables = Object.entries(sections).flatMap(([title, rows]) =>
      rows.length > 0 ? `${title}\n${formatTable(rows, "  ")}` : [],
    );
    return [...(agents.length > 0 ? [] : ["No sub-agent has been started."]), ...tables].join("\n\n");
  },

  "agents view"({ ledger }, id) {
    const agent = id.toLowerCase() === MAIN_REF ? mainOf(ledger.state) : findAgentOrItem(ledger.state, id);
    return { text: exportAgent(agent.item ? readItem(ledger, agent) : ledger.replay(), agent.id), view: agent.id };
  },

  "agents config"(services) {
    const { configuration, request } = services.setup;
    const { choices } = services.ledger.state;
    const { subagents } = configuration.settings;
    const { tokens, usd } = limitsIn(services).budget;
    const row = (key: string, value: string | number | boolean, chosen?: unknown) => [
      key.replace("subagents.", ""),
      String(value),
      chosen === undefined ? sourceOf(configuration, key) : "this session",
    ];
    const worked = {
      maxConcurrent: concurrencyOf(configuration, choices, request.autoConcurrency),
      maxBackground: backgroundLimitOf(configuration, choices),
    };
    return formatTable([
      row("subagents.enabled", subagents.enabled),
      row("subagents.mode", choices.delegation ?? subagents.mode, choices.delegation),
      ...Object.entries(worked).map(([key, { value, source }]) => [key, String(value), source]),
      ...(["maxPerTurn", "maxFailures", "maxDepth", "maxSteps"] as const).map((key) =>
        row(`subagents.${key}`, subagents[key]),
      ),
      ...(["timeout", "inactivityTimeout", "outageTimeout"] as const).map((key) =>
        row(`subagents.${key}`, formatDuration(subagents[key])),
      ),
      row("budget.tokens", tokens === null ? "none" : formatCount(tokens), choices.budgetTokens),
      row("budget.usd", usd === null ? "none" : formatUsd(usd), choices.budgetUsd),
    ]);
  },

  cost(services) {
    const { state } = services.ledger;
    const figures = ({ inputTokens, outputTokens, costUsd }: Usage) => [
      formatCount(inputTokens),
      formatCount(outputTokens),
      costUsd === null ? (inputTokens > 0 ? "no price" : "") : formatUsd(costUsd),
    ];
    const spenders = Object.values(state.agents).filter(({ runs, item }) => runs.length > 0 && !item);
    return formatTable([
      ["Agent", "Model", "Tokens in", "Tokens out", "Cost"],
      ...spenders.map((agent) => [
        `${agent.ref} ${agent.map ? "map of " : ""}${agent.kind}`,
        runOf(agent).model,
        ...figures(agent.usage),
      ]),
      ["Total", "", ...figures(state.usage)],
    ]);
  },
};

function rowOf(state: FleetState, agent: Agent): string[] {
  const run = runOf(agent);
  const used = `${formatDuration(activeMsOf(run, Date.now()))}, ${counted(tokensOf(run.usage), "token")}`;
  const doing = agent.map
    ? (mapReasonOf(agent) ?? describeCounts(agent, state))
    : (reasonOf(run) ?? (isLive(agent) ? run.activity : ""));
  const ref = agent.name ? `${agent.ref} ${agent.name}` : agent.ref;
  return [
    ref,
    run.pausing ? "pausing" : run.status,
    agent.kind,
    oneLine(run.description, 40),
    used,
    [placeOf(state, agent), oneLine(doing, 300)].filter(Boolean).join(": "),
  ];
}
