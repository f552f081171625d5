// Who may read and write which path.
import { isIn, type ResolvedPath } from "../../util/index.ts";
import { READING, ruleForPath, WRITING } from "./rule-set.ts";
import { covers, fixedPartOf } from "./scopes.ts";
import { CONFINED, deniedBy, type Objection, type Permissions, PLANNING } from "./verdict.ts";

/** Writing here changes what runs later, or what is permitted. */
const PROTECTED = /(^|\/)\.(git|flotilla)(\/|$)/i;

export function judgeRead(permissions: Permissions, tool: string, place: ResolvedPath): Objection[] {
  const { mode, allow, deny, approved, outputFolder } = permissions;
  const denied = deniedBy(deny.forPath([tool, READING], place));
  if (permissions.isConfined && place.outside && !isIn(outputFolder, place.real)) return [CONFINED];
  if (denied.length > 0 || !place.outside || mode === "all") return denied;
  if (isIn(outputFolder, place.real) || covers(approved, place.name) || allow.forPath([tool, READING], place))
    return [];
  const advice = "For a file in the workspace, call again with its path relative to that, such as src/main.c.";
  return [
    { type: "ask", reason: `${place.name} is outside the workspace`, advice, grant: ruleForPath(READING, place) },
  ];
}

export function judgeChange(permissions: Permissions, tool: string, place: ResolvedPath): Objection[] {
  const { mode, planning, allow, deny, approved, home, disk } = permissions;
  const denied = deniedBy(deny.forPath([tool, WRITING], place));
  if (denied.length > 0) return denied;
  if (permissions.isConfined && (place.outside || PROTECTED.test(place.name))) return [CONFINED];
  if (planning) return [PLANNING];
  if (mode === "all") return [];

  const ask = (reason: string): Objection[] => [{ type: "ask", reason, grant: ruleForPath(WRITING, place) }];
  const rule = allow.forPath([tool, WRITING], place);
  const isOwnFile = isIn(home, place.real) && !isIn(home, disk.root);
  if (isOwnFile || PROTECTED.test(place.name) || PROTECTED.test(place.written.replace(disk.root, ""))) {
    // Only a rule or a scope that names the protected folder opens it.
    const names = (text: string) => /\.(git|flotilla)\b/i.test(text) || text.includes(home);
    const opened = approved.filter((entry) => names(fixedPartOf(entry)));
    return (rule && names(rule)) || covers(opened, place.name) ? [] : ask(`${place.name} is protected`);
  }
  if (rule || covers(approved, place.name)) return [];
  if (place.outside) return ask(`${place.name} is outside the workspace`);
  return mode === "ask" ? [{ type: "ask", reason: "the permission mode is ask", grant: `${WRITING}(./**)` }] : [];
}
