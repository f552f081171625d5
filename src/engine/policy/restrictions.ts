// What an agent's definition forbids it, over and above the session's rules.
import type { Definition, Restriction } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import type { Effects } from "./effects.ts";
import { withoutGitOptions } from "./git-options.ts";
import { matchesWildcard, namesTool, RuleSet } from "./rule-set.ts";
import { type Part, parseScript, valuesOf } from "./shell.ts";
import type { Disk, Objection } from "./verdict.ts";

export function judgeRestrictions(
  { name, restrictions = [] }: Definition,
  { tool, effects, disk }: { tool: string; effects: Effects; disk: Disk },
): Objection[] {
  const own = restrictions.filter((restriction) => namesTool(restriction.tool, tool));
  if (own.length === 0) return [];
  return subjectsOf(effects).flatMap(({ subject, plain = subject, resolved }): Objection[] => {
    // OpenCode means a pattern as a wildcard, and Claude Code as a line of .gitignore.
    const matches = (restriction: Restriction) =>
      matchesWildcard(restriction.pattern, subject) ||
      (restriction.action !== "allow" && matchesWildcard(restriction.pattern, plain)) ||
      (resolved && ruleSetOf(restriction, disk).forPath([tool], resolved));
    const action = own.findLast(matches)?.action ?? "allow";
    if (action === "allow") return [];
    if (action === "ask") return [{ type: "ask", reason: `the definition of ${name} says to ask` }];
    return [{ type: "deny", reason: `The definition of ${name} denies ${tool} ${oneLine(subject, 60)}.${wayIn(own)}` }];
  });
}

function subjectsOf({
  command,
  reads = [],
  writes = [],
  host,
  delegates,
}: Effects): { subject: string; plain?: string; resolved?: ResolvedPath }[] {
  if (command !== undefined) {
    const { parts, writes: redirects, obscure } = parseScript(command);
    const plainOf = ({ words }: Part) => withoutGitOptions(valuesOf(words)).join(" ");
    return [
      ...parts.map((part) => ({ subject: part.text, plain: plainOf(part) })),
      // What cannot be told from its parts matches no pattern but `*`.
      ...(obscure || redirects.length > 0 ? [{ subject: "" }] : []),
    ];
  }
  const paths = [...reads, ...writes].map((resolved) => ({ subject: resolved.name, resolved }));
  return paths.length > 0 ? paths : [{ subject: host ?? delegates?.kind ?? "" }];
}

/** A search asks about every file that it finds, and a glob is slow to compile. */
const ruleSets = new WeakMap<Restriction, { root: string; ruleSet: RuleSet }>();

function ruleSetOf(restriction: Restriction, disk: Disk): RuleSet {
  const known = ruleSets.get(restriction);
  if (known?.root === disk.root) return known.ruleSet;
  const { tool, pattern, action } = restriction;
  // In an agent file, /path starts at the workspace and //path at the root.
  const rule = `${tool}(${pattern.replace(/^\/(\/)?/, (_, root) => root ?? "./")})`;
  const folders = { workspace: disk.root, userHome: disk.resolve("~").real };
  const ruleSet = new RuleSet(action === "allow" ? "allow" : "deny", [rule], folders);
  ruleSets.set(restriction, { root: disk.root, ruleSet });
  return ruleSet;
}

function wayIn(restrictions: readonly Restriction[]): string {
  const allowed = restrictions.filter(({ action, pattern }) => action === "allow" && pattern !== "*");
  return allowed.length > 0 ? ` It allows: ${oneLine(allowed.map(({ pattern }) => pattern).join(", "), 300)}.` : "";
}
