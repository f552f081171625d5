import { liveAgents, refusal, wholePath } from "../../protocol/index.ts";
import { userHomeOf, workspaceOf } from "../settings/index.ts";
import type { Rig } from "./wiring.ts";

/** Returns the folder's real path. Throws unless the session can move there now. */
export function checkComputer({ ledger: { state }, jobs, setup }: Rig, folder: string | null): string | null {
  if (!state.ownFolder) throw refusal(`This session was started in ${state.cwd}, and stays there.`);
  if (liveAgents(state).length > 0 || state.haltedIds.length > 0 || jobs.isBusy())
    throw refusal("The folder cannot change under agents and jobs at work. Wait for them, or /stop them.");
  return folder === null ? null : workspaceOf({ cwd: wholePath(folder, userHomeOf(setup.request.env)) });
}
