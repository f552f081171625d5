// The commands that start a map, go on with it, and read it.

import {
  type Command,
  findAgentOrItem,
  findMap,
  type MapRequest,
  mainOf,
  misuse,
  type Reply,
  refusal,
  runOf,
} from "../../protocol/index.ts";
import type { StoredSession } from "../journal/index.ts";
import { readItem, readRows, resumeMap, startMap } from "../map/index.ts";
import { objectionsTo } from "../policy/index.ts";
import { checkMapRequest } from "../tools/index.ts";
import type { CommandContext } from "./context.ts";

type Reading = Extract<Command, { type: "rows" | "item" }>;

const MAX_ROWS = 1000;

export async function handleMapCommand(
  services: CommandContext,
  command: Extract<Command, { type: "map" | "resume_map" | "rows" | "item" }>,
  signal: AbortSignal,
): Promise<Reply> {
  const { ledger, workspaces, fleet } = services;
  const { state } = ledger;
  switch (command.type) {
    case "map": {
      const request = checkMapRequest(command.request);
      const isConfinable = async () =>
        workspaces.mode === "auto" && workspaces.hasSandbox && !(await workspaces.sandbox.whyUnavailable());
      const isFromModel = command.from === "model";
      const isCheckApproved = command.from === "user" && request.check !== undefined && !(await isConfinable());
      const mayRead = (name: string) => workspaces.mayRead(name);
      if (isFromModel) checkAccess(services, request);
      const origin = { by: "program", isFromModel, isCheckApproved, mayRead, signal } as const;
      const map = await startMap(fleet, mainOf(state), request, origin);
      return { started: { agent: map.id, run: runOf(map).number } };
    }
    case "resume_map": {
      const map = findMap(state, command.map);
      await resumeMap(services, map, { ...command, by: "program" });
      return { started: { agent: map.id, run: runOf(map).number } };
    }
    default:
      return readMap(ledger, command);
  }
}

export const readsMap = (command: Command): command is Reading => command.type === "rows" || command.type === "item";

/** It works on a session that nobody has open too. */
export function readMap(session: StoredSession, command: Reading): Reply {
  if (command.type === "rows") {
    const limit = Math.min(command.limit, MAX_ROWS);
    return { rows: readRows(session, findMap(session.state, command.map), { ...command, limit }) };
  }
  const item = findAgentOrItem(session.state, command.item);
  if (!item.item) throw misuse(`${item.ref} is not an item of a map.`);
  return { item: readItem(session, item) };
}

/** Another program's model reaches no file through a map that a sub-agent could not reach unasked. */
function checkAccess({ workspaces }: CommandContext, { itemsFile, glob, output }: MapRequest): void {
  const paths = workspaces.pathsOf();
  const source = glob ? paths.scopeEntry(glob).base : itemsFile && paths.resolve(itemsFile);
  const effects = { reads: source ? [source] : [], writes: output ? [paths.resolve(output)] : [], repeatable: true };
  const [objection] = objectionsTo(workspaces.permissions(), "", effects);
  if (objection)
    throw refusal(
      objection.type === "deny" ? objection.reason : `That needs the user's approval, because ${objection.reason}.`,
    );
}
