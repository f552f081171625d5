// What a request needs before it is sent: a permit from the limiter, and room in the budget.

import type { Waiting } from "../../protocol/index.ts";
import { formatDuration, oneLine } from "../../text/index.ts";
import { awakeNow } from "../../util/index.ts";
import { type Model, ModelError, type Permit } from "../models/index.ts";
import type { RunContext } from "./run-context.ts";
import type { RunPolicy } from "./run-policy.ts";

const FALLBACK_AFTER_MS = 60_000;

export interface Admission {
  permit: Permit;
  release(): void;
}

/** `/model`, or a change to the provider's settings, has given the agent another. */
export const hasChangedModel = (run: RunContext, policy: RunPolicy, model: Model): boolean =>
  policy.configFor(run.agent).model !== model;

/** How long the run waits for a model that is down or limited. With a fallback to go to, that is not long. */
export const longestWaitOf = ({ agent }: RunContext, policy: RunPolicy): number =>
  Math.min(policy.configFor(agent).outageTimeoutMs, policy.fallbackFor(agent) ? FALLBACK_AFTER_MS : Infinity);

/** Undefined if the agent is no longer on that model. */
export async function admit(
  run: RunContext,
  policy: RunPolicy,
  model: Model,
  estimate: number,
): Promise<Admission | undefined> {
  for (;;) {
    run.signal.throwIfAborted();
    if (hasChangedModel(run, policy, model)) return undefined;
    const permit = model.limiter.tryAcquire() ?? (await queueFor(run, policy, model));
    if (!permit) return undefined;
    const giveBack = await policy.reserve(run, model, estimate).catch((error: unknown) => {
      permit.release();
      throw error;
    });
    const release = () => {
      giveBack();
      permit.release();
    };
    if (model.limiter.isValid(permit) && !hasChangedModel(run, policy, model)) return { permit, release };
    release();
  }
}

async function queueFor(run: RunContext, policy: RunPolicy, model: Model): Promise<Permit | undefined> {
  const left = new AbortController();
  const turn = model.limiter.acquire(run.isMain, AbortSignal.any([run.signal, left.signal]));
  turn.catch(() => {});
  let permit: Permit | undefined;
  try {
    while (!permit && !hasChangedModel(run, policy, model)) {
      const deadline = deadlineFor(run, policy, model);
      permit = await run.wait(waitingFor(model, deadline), () => turnOrChange(run, policy, model, turn, deadline));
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
function deadlineFor(
  run: RunContext,
  policy: RunPolicy,
  { limiter: { disruption, coolingUntil = 0 } }: Model,
): number | undefined {
  if (!disruption) return undefined;
  const longestWaitMs = longestWaitOf(run, policy);
  const disruptedMs = awakeNow() - disruption.since;
  const askedMs = coolingUntil - Date.now();
  if (disruptedMs < longestWaitMs && askedMs <= longestWaitMs) return Date.now() + longestWaitMs - disruptedMs;
  const why =
    disruptedMs < longestWaitMs
      ? `the next try is ${formatDuration(askedMs)} away`
      : `it has not answered for ${formatDuration(disruptedMs)}`;
  throw new ModelError(disruption.isOutage ? "transient" : "rate-limit", `${disruption.cause}; ${why}`, {
    isUnavailable: true,
  });
}

function waitingFor({ name, limiter: { disruption, coolingUntil } }: Model, deadline?: number): Waiting {
  if (disruption?.isOutage) {
    // The details in brackets say it most briefly.
    const cause = oneLine(/\((.+)\)/.exec(disruption.cause)?.[1] ?? disruption.cause, 100);
    return { on: "model", text: `${name} to come back (${cause})`, until: deadline, isOutage: true };
  }
  const text = coolingUntil ? `the rate limit of ${name} to cool down` : `its turn at ${name}`;
  return { on: "model", text, until: coolingUntil };
}

async function turnOrChange(
  run: RunContext,
  policy: RunPolicy,
  model: Model,
  turn: Promise<Permit>,
  deadline?: number,
): Promise<Permit | undefined> {
  let tell = () => {};
  const change = new Promise<undefined>((resolve) => {
    tell = () => resolve(undefined);
  });
  const stopListening = model.limiter.onChange(tell);
  // Only a wait in trouble is long enough to be worth watching.
  const watch = deadline === undefined ? undefined : new AbortController();
  if (watch)
    run.ledger.waiters
      .until(() => hasChangedModel(run, policy, model), watch.signal, { deadline })
      .then(tell, () => {});
  try {
    return await Promise.race([turn, change]);
  } finally {
    stopListening();
    watch?.abort();
  }
}
