// A worker with a bad key fails faster than the others work, and so would take nearly every run. It leaves them to those.
import { type Agent, refusal, runOf } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { type RunStatus, whyUnfit } from "../cluster/index.ts";
import type { Machine } from "./machine.ts";

/** Whether some worker has the model, and has not had its key refused for this run. */
async function isAnyLeft({ temporal }: Machine, model: string, refusedOn: readonly string[]): Promise<boolean> {
  const workers = await temporal.workers().catch(() => []);
  return workers.some((worker) => !refusedOn.includes(worker.name) && !whyUnfit(worker, model));
}

export async function throwIfLeftToOthers(
  machine: Machine,
  model: string,
  { refusedOn = [] }: RunStatus,
): Promise<void> {
  const { name } = machine.info;
  if (refusedOn.includes(name) && (await isAnyLeft(machine, model, refusedOn)))
    throw refusal(
      `The key of the worker ${name} for ${oneLine(model, 100)} was refused, so it leaves its work to the others. Correct the key there, and restart it.`,
    );
}

/** For a run that has failed over this worker's key: what its last checkpoint is to say in place of that. */
export async function afterRefusedKey(
  machine: Machine,
  agent: Agent,
  before: RunStatus,
): Promise<Partial<RunStatus> | undefined> {
  const { status, reason, model } = runOf(agent);
  if (status !== "failed" || !reason?.startsWith(model) || !machine.setup.models.inUse(model).isKeyRefused)
    return undefined;
  const { name } = machine.info;
  const refusedOn = [...new Set([...(before.refusedOn ?? []), name])];
  machine.warn(reason);
  if (await isAnyLeft(machine, model, refusedOn)) return { refusedOn, isParked: true, ending: undefined };
  return { ending: { status, reason: `on the worker ${name}, which uses its own keys, ${reason}`, result: null } };
}
