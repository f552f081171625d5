// Judges one tool call by its declared effects.

import { judgeCommand } from "./command-rules.ts";
import type { Effects } from "./effects.ts";
import { judgeChange, judgeRead } from "./path-rules.ts";
import { judgeRestrictions } from "./restrictions.ts";
import { DELEGATING, type RuleSet, ruleForCommand } from "./rule-set.ts";
import { deniedBy, type Objection, type Permissions, PLANNING } from "./verdict.ts";

export { redirectTargets } from "./command-rules.ts";
export { namesProtected, PROTECTED_FOLDERS } from "./path-rules.ts";
export { DELEGATING, escapeGlob, namesTool, READING, RuleSet, WRITING } from "./rule-set.ts";
export { type Disk, type Objection, type Permissions, throwIfDenied } from "./verdict.ts";

/** With no objection, the call may run. */
export function objectionsTo(permissions: Permissions, tool: string, effects: Effects): Objection[] {
  const { reads = [], writes = [], command, host, server, opaque, delegates } = effects;
  // An agent's scope asks now what its writes would ask later. A denial waits for the write itself.
  const scope = (delegates?.scope ?? []).flatMap((resolved) => judgeChange(permissions, "", resolved));
  const manual: Objection = { type: "ask", reason: "the delegation mode is manual" };
  return [
    ...judgeTool(permissions, tool, effects),
    ...(delegates?.isMany ? judgeTool(permissions, DELEGATING, { delegates, repeatable: true }) : []),
    ...(host === undefined ? [] : judgeHost(permissions, tool, host)),
    ...(server === undefined ? [] : judgeServer(permissions, tool, server)),
    ...reads.flatMap((resolved) => judgeRead(permissions, tool, resolved)),
    ...writes.flatMap((resolved) => judgeChange(permissions, tool, resolved)),
    ...(command === undefined ? [] : judgeCommand(permissions, tool, command)),
    ...(opaque === "writes" && permissions.planning ? [PLANNING] : []),
    ...(delegates && permissions.manualDelegation ? [manual] : []),
    ...scope.filter(({ type }) => type === "ask"),
    ...(permissions.ask ? rulesAgainst(permissions, permissions.ask, tool, effects).map(askingBy) : []),
  ];
}

const askingBy = (rule: string): Objection => ({ type: "ask", reason: `the user's rule ${rule} says to ask`, rule });

/** Those of the rules that cover the call, as widely as they would if they denied it. */
export function rulesAgainst(permissions: Permissions, rules: RuleSet, tool: string, effects: Effects): string[] {
  const alone: Permissions = { ...permissions, deny: rules, ask: undefined, mode: "all", definitions: [] };
  return [...new Set(objectionsTo(alone, tool, effects).flatMap(({ rule }) => rule ?? []))];
}

const judgeTool = ({ deny, definitions, disk }: Permissions, tool: string, effects: Effects): Objection[] => [
  ...deniedBy(deny.forSubject(tool, effects.host ?? effects.skill ?? effects.delegates?.kind)),
  ...definitions.flatMap((definition) => judgeRestrictions(definition, { tool, effects, disk })),
];

function judgeServer({ mode, planning, allow }: Permissions, tool: string, server: string): Objection[] {
  if (planning) return [PLANNING];
  if (mode === "all" || allow.forSubject(tool)) return [];
  return [{ type: "ask", reason: `it calls the MCP server ${server}`, grant: tool }];
}

function judgeHost({ mode, allow }: Permissions, tool: string, host: string): Objection[] {
  if (mode !== "ask" || allow.forSubject(tool, host)) return [];
  return [{ type: "ask", reason: `${host} is a new host`, grant: ruleForCommand(tool, host) }];
}
