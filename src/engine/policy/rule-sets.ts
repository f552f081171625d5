// A session's rules as they hold in one folder: its workspace, or a worktree.
import type { ResolvedPath } from "../../util/index.ts";
import { type Folders, isBareName, READING, RuleSet } from "./rule-set.ts";
import type { Rules } from "./stricter.ts";
import type { Disk, Permissions } from "./verdict.ts";

export type RuleSets = Pick<Permissions, "allow" | "allowInSandbox" | "ask" | "deny" | "disk">;

const isOnCommands = (rule: string): boolean => /^run_command\b/.test(rule);

/** As it holds in a copy of the workspace, which lies elsewhere, and perhaps under another home folder. */
export const ruleForCopy = (rule: string, { workspace, userHome }: Folders): string =>
  rule.replace("(~/", () => `(${userHome}/`).replace(`(${workspace}/`, "(./");

export const restrictsReading = ({ deny, ask }: RuleSets, path: ResolvedPath): boolean =>
  [deny, ask].some((rules) => rules?.forPath([READING], path));

export function ruleSetsOf(
  { allow, importedAllow, ask, deny }: Omit<Rules, "mode" | "sandbox">,
  { disk, workspace, hasSandbox }: { disk: Disk; workspace: string; hasSandbox: boolean },
): RuleSets {
  const folders = { workspace: disk.root, userHome: disk.resolve("~").real };
  /** What is restricted in the workspace is so in its copy too, however the rule spells it. */
  function restricting(rules: readonly string[]): RuleSet {
    const inCopy = (rule: string) => ruleForCopy(rule, { ...folders, workspace });
    const inOriginal = (rule: string) =>
      rule.replace(/\((?![/~])(.*\/)?/, (_, folder = "**/") => `(${workspace}/${folder}`);
    const more = disk.root === workspace ? [] : [...rules.map(inCopy), ...rules.map(inOriginal)];
    return new RuleSet("deny", [...new Set([...rules, ...more])], folders);
  }
  const confines = hasSandbox && importedAllow.some(isOnCommands);
  const all = new RuleSet("allow", [...allow, ...importedAllow], folders);
  return {
    allow: confines
      ? new RuleSet("allow", [...allow, ...importedAllow.filter((rule) => !isOnCommands(rule))], folders)
      : all,
    allowInSandbox: confines ? all : undefined,
    ask: ask.length > 0 ? restricting(ask) : undefined,
    deny: restricting(deny),
    disk,
  };
}

/** For a snapshot. That holds the whole repository, so a name such as .env is denied above the workspace too. */
export function unreadableBelow(top: string, { deny, disk }: RuleSets): (path: string) => boolean {
  if (!deny.hasRuleOn(READING)) return () => false;
  const names = deny.patternsOn(READING).flatMap((name) => (isBareName(name) ? `${READING}(${name})` : []));
  const sets = top === disk.root ? [deny] : [deny, new RuleSet("deny", names, { workspace: top, userHome: "" })];
  return (real) => sets.some((rules) => rules.forPath([READING], { real, written: real }));
}
