// Chooses and names the tools that models are shown. The same servers always give the same list.

import * as z from "zod";
import { counted, firstFew, headOf, oneLine, plainText, weightOf } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { mcpToolName } from "../policy/index.ts";
import type { McpConnection } from "./connection.ts";
import { portableSchema } from "./schema.ts";
import type { McpTool, ToolLimits } from "./types.ts";

const MAX_DESCRIPTION_LENGTH = 2000;
const MAX_NAMED = 5;

const LISTED_TOOL = z.object({
  name: z.string().min(1).max(1000),
  description: z.string().catch(""),
  inputSchema: z.unknown().optional(),
  annotations: z.object({ readOnlyHint: z.boolean() }).catch({ readOnlyHint: false }),
  execution: z.object({ taskSupport: z.string() }).catch({ taskSupport: "" }),
});

export function selectTools(
  listings: readonly { connection: McpConnection; listed: unknown[] }[],
  toolLimits: ToolLimits,
  warn: (text: string) => void,
): McpTool[] {
  const usable = listings.map(({ connection, listed }) =>
    usableOf(connection, listed, warn).filter(({ spec }) => !toolLimits.isDenied(spec.name)),
  );
  // The servers take turns, so that one with many tools cannot crowd out the others.
  const roundRobin = usable.flatMap((tools) => [...tools.entries()]).sort(([a], [b]) => a - b);
  const chosen = new Set<McpTool>();
  let weightLeft = toolLimits.weight;
  for (const [, tool] of roundRobin) {
    const weight = weightOf(JSON.stringify(tool.spec));
    if (chosen.size >= toolLimits.tools || weight > weightLeft) continue;
    chosen.add(tool);
    weightLeft -= weight;
  }
  for (const tools of usable) {
    const left = tools.filter((tool) => !chosen.has(tool));
    if (!left[0]) continue;
    const limit =
      chosen.size >= toolLimits.tools ? `${toolLimits.tools} MCP tools` : "a third of the model's context window";
    warn(
      `The MCP server ${left[0].server} has ${counted(left.length, "tool")} left out, to stay within ${limit}: ${listFew(left.map(({ spec }) => spec.name))}. Deny those that you do not need, to make room.`,
    );
  }
  return usable.flat().filter((tool) => chosen.has(tool));
}

function usableOf(connection: McpConnection, listed: readonly unknown[], warn: (text: string) => void): McpTool[] {
  const problems: string[] = [];
  const described = listed.flatMap((each) => LISTED_TOOL.safeParse(each).data ?? []);
  if (described.length < listed.length) problems.push(`${listed.length - described.length} with no usable name`);
  const byName = new Map(described.map((tool) => [tool.name, tool]));
  const names = namesFor(connection.name, [...byName.keys()]);
  const tools = [...byName.values()].flatMap(({ name, description, inputSchema, annotations, execution }) => {
    try {
      if (execution.taskSupport === "required") throw new Error("it runs only as an MCP task");
      const spec = {
        name: names.get(name) ?? name,
        description: headOf(plainText(description).trim() || oneLine(name), MAX_DESCRIPTION_LENGTH),
        inputSchema: portableSchema(inputSchema),
      };
      const call: McpTool["call"] = (input, signal) => connection.call({ name, inputSchema }, input, signal);
      return { server: connection.name, spec, readOnlyHint: annotations.readOnlyHint, call };
    } catch (error) {
      problems.push(`${oneLine(name, 60)} (${messageOf(error)})`);
      return [];
    }
  });
  if (problems.length > 0) warn(`The MCP server ${connection.name} has tools that are left out: ${listFew(problems)}.`);
  return tools;
}

/** A name that needs no change keeps it. Rules ignore case, so names must differ by more than that. */
function namesFor(server: string, tools: readonly string[]): Map<string, string> {
  const isChanged = (tool: string) => Number(mcpToolName(server, tool) !== `mcp__${server}__${tool}`);
  const names = new Map<string, string>();
  const taken = new Set<string>();
  for (const tool of tools.toSorted().sort((a, b) => isChanged(a) - isChanged(b))) {
    let name = mcpToolName(server, tool);
    for (let number = 2; taken.has(name.toLowerCase()); number++) name = mcpToolName(server, `${tool}_${number}`);
    taken.add(name.toLowerCase());
    names.set(tool, name);
  }
  return names;
}

const listFew = (items: readonly string[]): string => firstFew(items, MAX_NAMED);
