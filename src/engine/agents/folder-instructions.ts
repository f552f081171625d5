// A folder's own AGENTS.md, which reaches an agent when it first works there.
import { dirname, join } from "node:path";
import { type Agent, rootOf } from "../../protocol/index.ts";
import type { AgentContext, Ledger } from "../journal/index.ts";
import { foldersUpFrom } from "../os/index.ts";
import { type Effects, restrictsReading } from "../policy/index.ts";
import { type Instructions, instructionsIn } from "../settings/index.ts";
import type { Workspaces } from "../workspace/index.ts";

/** These hold other people's projects. */
const FOREIGN = /(^|\/)(node_modules|vendor|site-packages|\.git)(\/|$)/;

/** The folders that are known to have none, for as long as an agent is at work. */
const bare = new WeakMap<AgentContext, Set<string>>();

export function folderInstructions(
  { ledger, workspaces, imports }: { ledger: Ledger; workspaces: Workspaces; imports: boolean },
  { id }: Agent,
  { reads = [], writes = [] }: Effects,
): Instructions[] {
  const context = ledger.contextOf(id);
  const known = bare.get(context) ?? new Set(["."]);
  bare.set(context, known);
  const names = [...reads, ...writes].flatMap(({ name, outside }) =>
    outside || FOREIGN.test(name) ? [] : foldersUpFrom(dirname(name)).reverse(),
  );
  return [...new Set(names)].flatMap((folder) => {
    if (known.has(folder)) return [];
    const cwd = rootOf(ledger.state, id);
    function mayRead(path: string): boolean {
      const rules = workspaces.permissions(id);
      return !restrictsReading(rules, rules.disk.resolve(path));
    }
    const warn = (text: string) => ledger.publish({ type: "warning", text });
    const found = instructionsIn([join(cwd, folder)], { cwd, imports, mayRead, warn });
    if (found.length === 0) known.add(folder);
    return found.filter(({ name }) => !context.instructions.has(name));
  });
}
