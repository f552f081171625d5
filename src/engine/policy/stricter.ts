// The rules under which an agent keeps to both its session's and its worker's.
import { PERMISSION_MODES, type PermissionMode } from "../../protocol/index.ts";
import { matchesWildcard, parseRule } from "./rule-set.ts";

export interface Rules {
  mode: PermissionMode;
  allow: string[];
  /** From other programs' files. */
  importedAllow: string[];
  ask: string[];
  deny: string[];
  sandbox: boolean;
}

/** In a path, `*` stops at a slash, so there only the same pattern is sure to cover another. */
const TAKES_PATHS = /_(file|files|dir|section)$|\*/;

/** Whether the first rule allows all that the second does. */
function includes(wide: string, narrow: string): boolean {
  const [outer, inner] = [parseRule(wide), parseRule(narrow)];
  if (!outer || !inner || !matchesWildcard(outer.tool, inner.tool)) return false;
  if (outer.pattern === undefined || outer.pattern === inner.pattern) return true;
  return inner.pattern !== undefined && !TAKES_PATHS.test(inner.tool) && matchesWildcard(outer.pattern, inner.pattern);
}

const allowedBy = ({ mode, allow }: Rules, rules: readonly string[]): string[] =>
  rules.filter((rule) => mode === "all" || allow.some((wide) => includes(wide, rule)));

const withImported = (rules: Rules): Rules => ({ ...rules, allow: [...rules.allow, ...rules.importedAllow] });

const allowedByBoth = (one: Rules, other: Rules): string[] => [
  ...new Set([...allowedBy(one, other.allow), ...allowedBy(other, one.allow)]),
];

export function stricterOf(one: Rules, other: Rules): Rules {
  const allow = allowedByBoth(one, other);
  return {
    mode: PERMISSION_MODES.find((mode) => mode === one.mode || mode === other.mode) ?? "ask",
    allow,
    importedAllow: allowedByBoth(withImported(one), withImported(other)).filter((rule) => !allow.includes(rule)),
    ask: [...new Set([...one.ask, ...other.ask])],
    deny: [...new Set([...one.deny, ...other.deny])],
    // Without the sandbox, commands ask. In mode `all` it is not used, so the setting says nothing.
    sandbox: [one, other].every(({ mode, sandbox }) => sandbox || mode === "all"),
  };
}
