// Who may read and write which path.
import { isIn, type ResolvedPath } from "../../util/index.ts";
import { READING, ruleForPath, WRITING } from "./rule-set.ts";
import { covers, fixedPartOf } from "./scopes.ts";
import { CONFINED, deniedBy, type Objection, type Permissions, PLANNING } from "./verdict.ts";

/** Writing here changes what runs later, or what is permitted. */
export const PROTECTED_FOLDERS: readonly string[] = [".git", ".flotilla", ".claude", ".agents"];

const ANY_OF_THEM = `(${PROTECTED_FOLDERS.join("|").replaceAll(".", "\\.")})`;
export const PROTECTED: RegExp = new RegExp(`(^|/)${ANY_OF_THEM}(/|$)`, "i");
const NAMED = new RegExp(`${ANY_OF_THEM}\\b`, "i");

export const namesProtected = (text: string): boolean => NAMED.test(text);

export function judgeRead(permissions: Permissions, tool: string, resolved: ResolvedPath): Objection[] {
  const { mode, allow, deny, approved, outputFolder } = permissions;
  const denied = deniedBy(deny.forPath([tool, READING], resolved));
  if (permissions.isConfined && resolved.outside && !isIn(outputFolder, resolved.real)) return [CONFINED];
  if (denied.length > 0 || !resolved.outside || mode === "all") return denied;
  if (isIn(outputFolder, resolved.real) || covers(approved, resolved.name) || allow.forPath([tool, READING], resolved))
    return [];
  if (permissions.skillFolders?.().some((folder) => isIn(folder, resolved.real))) return [];
  const advice = "For a file in the workspace, call again with its path relative to that, such as src/main.c.";
  return [
    { type: "ask", reason: `${resolved.name} is outside the workspace`, advice, grant: ruleForPath(READING, resolved) },
  ];
}

export function judgeChange(permissions: Permissions, tool: string, resolved: ResolvedPath): Objection[] {
  const { mode, planning, allow, deny, approved, home, disk } = permissions;
  const denied = deniedBy(deny.forPath([tool, WRITING], resolved));
  if (denied.length > 0) return denied;
  if (permissions.isConfined && (resolved.outside || PROTECTED.test(resolved.name))) return [CONFINED];
  if (planning) return [PLANNING];
  if (mode === "all") return [];

  const ask = (reason: string): Objection[] => [{ type: "ask", reason, grant: ruleForPath(WRITING, resolved) }];
  const rule = allow.forPath([tool, WRITING], resolved);
  const isOwnFile = isIn(home, resolved.real) && !isIn(home, disk.root);
  const isHookScript = permissions.hookScripts?.includes(resolved.name);
  if (
    isOwnFile ||
    isHookScript ||
    PROTECTED.test(resolved.name) ||
    PROTECTED.test(resolved.written.replace(disk.root, ""))
  ) {
    // Only a rule or a scope that names the protected folder opens it.
    const names = (text: string) => namesProtected(text) || text.includes(isHookScript ? resolved.name : home);
    const opened = approved.filter((entry) => names(fixedPartOf(entry)));
    return (rule && names(rule)) || covers(opened, resolved.name) ? [] : ask(`${resolved.name} is protected`);
  }
  if (rule || covers(approved, resolved.name)) return [];
  if (resolved.outside) return ask(`${resolved.name} is outside the workspace`);
  return mode === "ask" ? [{ type: "ask", reason: "the permission mode is ask", grant: `${WRITING}(./**)` }] : [];
}
