import type { ResolvedPath } from "../../util/index.ts";
import { objectionsTo } from "./permissions.ts";
import { READING } from "./rule-set.ts";
import type { Permissions } from "./verdict.ts";

/** Undefined unless `@name` is a file. One that the agent could not read unasked has a `remark`, to be sent in its place. */
export function mentionedFile(
  permissions: Permissions,
  name: string,
): { path: ResolvedPath; remark?: string } | undefined {
  const path = permissions.disk.resolve(name);
  if (permissions.disk.kindOf(path) !== "file") return undefined;
  const [objection] = objectionsTo(permissions, READING, { reads: [path], repeatable: true });
  return { path, remark: objection && `[@${name} is not attached: ${objection.reason}]` };
}
