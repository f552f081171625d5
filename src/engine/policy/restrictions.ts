// What an agent's definition forbids it, over and above the session's rules.
import { type Definition, oneLine, type Restriction } from "../../protocol/index.ts";
import type { Effects } from "./effects.ts";
import { matchesWildcard } from "./rulebook.ts";
import { parseScript } from "./shell.ts";
import type { Objection } from "./verdict.ts";

export function judgeRestrictions(
  { name, restrictions = [] }: Definition,
  tool: string,
  effects: Effects,
): Objection[] {
  const own = restrictions.filter((restriction) => restriction.tool === tool);
  if (own.length === 0) return [];
  return subjectsOf(effects).flatMap((subject): Objection[] => {
    const action = own.findLast(({ pattern }) => matchesWildcard(pattern, subject))?.action ?? "allow";
    if (action === "allow") return [];
    if (action === "ask") return [{ type: "ask", reason: `the definition of ${name} says to ask` }];
    return [{ type: "deny", reason: `The definition of ${name} denies ${tool} ${oneLine(subject, 60)}.${wayIn(own)}` }];
  });
}

function subjectsOf({ command, reads = [], writes = [], host, delegates }: Effects): string[] {
  if (command !== undefined) {
    const { parts, writes: redirects, obscure } = parseScript(command);
    // What cannot be told from its parts matches no pattern but `*`.
    return [...parts.map(({ text }) => text), ...(obscure || redirects.length > 0 ? [""] : [])];
  }
  const paths = [...reads, ...writes].map(({ name }) => name);
  return paths.length > 0 ? paths : [host ?? delegates?.kind ?? ""];
}

function wayIn(restrictions: readonly Restriction[]): string {
  const allowed = restrictions.filter(({ action, pattern }) => action === "allow" && pattern !== "*");
  return allowed.length > 0 ? ` It allows: ${oneLine(allowed.map(({ pattern }) => pattern).join(", "), 300)}.` : "";
}
