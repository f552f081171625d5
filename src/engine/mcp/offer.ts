// Chooses and names the tools that models are shown. The same servers always give the same list.

import * as z from "zod";
import { counted, firstFew, headOf, oneLine, plainText, weightOf } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { mcpToolName } from "../policy/index.ts";
import type { Link } from "./link.ts";
import { portableSchema } from "./schema.ts";
import type { McpTool, Room } from "./types.ts";

const LONGEST_DESCRIPTION = 2000;
const MOST_NAMED = 5;

const LISTED = z.object({
  name: z.string().min(1).max(1000),
  description: z.string().catch(""),
  inputSchema: z.unknown().optional(),
  annotations: z.object({ readOnlyHint: z.boolean() }).catch({ readOnlyHint: false }),
  execution: z.object({ taskSupport: z.string() }).catch({ taskSupport: "" }),
});

export function offer(
  listings: readonly { link: Link; listed: unknown[] }[],
  room: Room,
  warn: (text: string) => void,
): McpTool[] {
  const usable = listings.map(({ link, listed }) =>
    usableOf(link, listed, warn).filter(({ spec }) => !room.isDenied(spec.name)),
  );
  // The servers take turns, so that one with many tools cannot crowd out the others.
  const inTurns = usable.flatMap((tools) => [...tools.entries()]).sort(([a], [b]) => a - b);
  const chosen = new Set<McpTool>();
  let weightLeft = room.weight;
  for (const [, tool] of inTurns) {
    const weight = weightOf(JSON.stringify(tool.spec));
    if (chosen.size >= room.tools || weight > weightLeft) continue;
    chosen.add(tool);
    weightLeft -= weight;
  }
  for (const tools of usable) {
    const left = tools.filter((tool) => !chosen.has(tool));
    if (!left[0]) continue;
    const limit = chosen.size >= room.tools ? `${room.tools} MCP tools` : "a third of the model's context window";
    warn(
      `The MCP server ${left[0].server} has ${counted(left.length, "tool")} left out, to stay within ${limit}: ${some(left.map(({ spec }) => spec.name))}. Deny those that you do not need, to make room.`,
    );
  }
  return usable.flat().filter((tool) => chosen.has(tool));
}

function usableOf(link: Link, listed: readonly unknown[], warn: (text: string) => void): McpTool[] {
  const problems: string[] = [];
  const described = listed.flatMap((each) => LISTED.safeParse(each).data ?? []);
  if (described.length < listed.length) problems.push(`${listed.length - described.length} with no usable name`);
  const byName = new Map(described.map((tool) => [tool.name, tool]));
  const names = namesFor(link.name, [...byName.keys()]);
  const tools = [...byName.values()].flatMap(({ name, description, inputSchema, annotations, execution }) => {
    try {
      if (execution.taskSupport === "required") throw new Error("it runs only as an MCP task");
      const spec = {
        name: names.get(name) ?? name,
        description: headOf(plainText(description).trim() || oneLine(name), LONGEST_DESCRIPTION),
        inputSchema: portableSchema(inputSchema),
      };
      const call: McpTool["call"] = (input, signal) => link.call(name, input, signal);
      return { server: link.name, spec, saysItOnlyReads: annotations.readOnlyHint, call };
    } catch (error) {
      problems.push(`${oneLine(name, 60)} (${messageOf(error)})`);
      return [];
    }
  });
  if (problems.length > 0) warn(`The MCP server ${link.name} has tools that are left out: ${some(problems)}.`);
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

const some = (items: readonly string[]): string => firstFew(items, MOST_NAMED);
