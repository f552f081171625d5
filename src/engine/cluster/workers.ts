// The workers on a queue. Each says what it can do in the identity under which it polls.
import { hostname } from "node:os";
import { firstFew, oneLine } from "../../text/index.ts";
import { splitModelName } from "../settings/index.ts";
import { WORKER_FORMAT } from "./workflow/messages.ts";

export interface WorkerInfo {
  name: string;
  format: number;
  slots: number;
  providers: string[];
}

export const describeThisWorker = (slots: number, providers: string[]): WorkerInfo => ({
  name: `${hostname()}:${process.pid}`,
  format: WORKER_FORMAT,
  slots,
  providers,
});

/** Later formats keep this spelling, so that a starter can tell that they are later. */
export const identityOf = ({ name, format, slots, providers }: WorkerInfo): string =>
  `${name} format=${format} slots=${slots} providers=${providers.join(",")}`;

export function workerIn(identity: string): WorkerInfo | undefined {
  const [, name, format, slots, providers = ""] = /^(\S+) format=(\d+) slots=(\d+) providers=(.*)/.exec(identity) ?? [];
  if (!name) return undefined;
  return { name: oneLine(name, 100), format: Number(format), slots: Number(slots), providers: providers.split(",") };
}

/** Why the worker cannot take an agent on that model, and the way out. */
export function whyUnfit(
  { name, format, providers }: WorkerInfo,
  model?: string,
  wanted: number = WORKER_FORMAT,
): string | undefined {
  if (format !== wanted)
    return `The worker ${name} has format ${format}, and the starter has ${wanted}. Run the same version of Flotilla on both.`;
  const { provider } = splitModelName(model ?? "");
  if (!model || providers.includes(provider)) return undefined;
  return `The worker ${name} does not have the model ${oneLine(model, 100)}. Give it the provider ${oneLine(provider, 60)} and restart it, or choose a model of ${oneLine(firstFew(providers, 8), 200)}.`;
}

/** Undefined if there is no worker at all, since one may still come. */
export function whyNoneFits(workers: readonly WorkerInfo[], model: string): string | undefined {
  const reasons = workers.map((worker) => whyUnfit(worker, model));
  return reasons.every(Boolean) ? reasons[0] : undefined;
}

export const noWorkerOn = (queue: string): string => `No worker is on the queue ${queue}`;
export const START_A_WORKER = "Start one with flotilla worker, with the same workers setting.";
