// What a request needs before it is sent: a permit from the limiter, and room in the budget.

import type { Waiting } from "../../protocol/index.ts";
import { formatDuration, oneLine } from "../../text/index.ts";
import { awakeNow } from "../../util/index.ts";
import { type Model, ModelError, type Permit } from "../models/index.ts";
import type { Host } from "./host.ts";

export interface Pass {
  permit: Permit;
  release(): void;
}

/** `/model`, or a change to the provider's settings, has given the agent another. */
export const hasLeft = (host: Host, model: Model): boolean => host.kit().model !== model;

/** Undefined if the agent is no longer on that model. */
export async function admit(host: Host, model: Model, estimate: number): Promise<Pass | undefined> {
  for (;;) {
    host.signal.throwIfAborted();
    if (hasLeft(host, model)) return undefined;
    const permit = model.limiter.tryAcquire() ?? (await queueFor(host, model));
    if (!permit) return undefined;
    const giveBack = await host.reserve(model, estimate).catch((error: unknown) => {
      permit.release();
      throw error;
    });
    const release = () => {
      giveBack();
      permit.release();
    };
    if (model.limiter.isValid(permit) && !hasLeft(host, model)) return { permit, release };
    release();
  }
}

async function queueFor(host: Host, model: Model): Promise<Permit | undefined> {
  const left = new AbortController();
  const turn = model.limiter.acquire(host.urgent, AbortSignal.any([host.signal, left.signal]));
  turn.catch(() => {});
  let permit: Permit | undefined;
  try {
    while (!permit && !hasLeft(host, model)) {
      const deadline = deadlineFor(host, model);
      permit = await host.wait(waitingFor(model, deadline), () => turnOrNews(host, model, turn, deadline));
    }
    return permit;
  } finally {
    if (!permit) {
      left.abort();
      turn.then((unused) => unused.release()).catch(() => {});
    }
  }
}

/** When a model that is in trouble will be given up on. Throws once that has come, or is sure to. */
function deadlineFor(host: Host, { limiter: { trouble, coolingUntil = 0 } }: Model): number | undefined {
  if (!trouble) return undefined;
  const patienceMs = host.patienceMs();
  const troubledMs = awakeNow() - trouble.since;
  const askedMs = coolingUntil - Date.now();
  if (troubledMs < patienceMs && askedMs <= patienceMs) return Date.now() + patienceMs - troubledMs;
  const why =
    troubledMs < patienceMs
      ? `the next try is ${formatDuration(askedMs)} away`
      : `it has not answered for ${formatDuration(troubledMs)}`;
  throw new ModelError(trouble.isOutage ? "transient" : "rate-limit", `${trouble.cause}; ${why}`, {
    isUnavailable: true,
  });
}

function waitingFor({ name, limiter: { trouble, coolingUntil } }: Model, deadline?: number): Waiting {
  if (trouble?.isOutage) {
    // The details in brackets say it most briefly.
    const cause = oneLine(/\((.+)\)/.exec(trouble.cause)?.[1] ?? trouble.cause, 100);
    return { on: "model", text: `${name} to come back (${cause})`, until: deadline, isOutage: true };
  }
  const text = coolingUntil ? `the rate limit of ${name} to cool down` : `its turn at ${name}`;
  return { on: "model", text, until: coolingUntil };
}

async function turnOrNews(
  host: Host,
  model: Model,
  turn: Promise<Permit>,
  deadline?: number,
): Promise<Permit | undefined> {
  let tell = () => {};
  const news = new Promise<undefined>((resolve) => {
    tell = () => resolve(undefined);
  });
  const stopListening = model.limiter.onChange(tell);
  // Only a wait in trouble is long enough to be worth watching.
  const watch = deadline === undefined ? undefined : new AbortController();
  if (watch) host.ledger.until(() => hasLeft(host, model), watch.signal, deadline).then(tell, () => {});
  try {
    return await Promise.race([turn, news]);
  } finally {
    stopListening();
    watch?.abort();
  }
}
