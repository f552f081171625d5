// What a request needs before it is sent: a permit from the limiter, and room in the budget.
import { awakeNow, formatDuration, oneLine, Timeout, type Waiting } from "../../protocol/index.ts";
import { type Model, ModelError, type Permit } from "../models/index.ts";
import type { Host } from "./host.ts";

export interface Pass {
  permit: Permit;
  release(): void;
}

export async function admit(host: Host, model: Model, estimate: number): Promise<Pass> {
  for (;;) {
    host.signal.throwIfAborted();
    const permit = model.limiter.tryAcquire() ?? (await queueFor(host, model));
    const giveBack = await host.reserve(model, estimate).catch((error: unknown) => {
      permit.release();
      throw error;
    });
    const release = () => {
      giveBack();
      permit.release();
    };
    if (model.limiter.isValid(permit)) return { permit, release };
    release();
  }
}

async function queueFor(host: Host, model: Model): Promise<Permit> {
  const { limiter } = model;
  const left = new AbortController();
  const turn = limiter.acquire(host.urgent, AbortSignal.any([host.signal, left.signal]));
  turn.catch(() => {});
  try {
    for (;;) {
      const patienceMs = patienceLeft(host, model);
      const permit = await host.wait(waitingFor(model, patienceMs), () => turnOrNews(turn, model, patienceMs));
      if (permit) return permit;
    }
  } catch (error) {
    left.abort();
    turn.then((permit) => permit.release()).catch(() => {});
    throw error;
  }
}

/** Undefined while the model is in no trouble. Throws once it has been for too long, or is sure to be. */
function patienceLeft(host: Host, { limiter: { trouble, coolingUntil = 0 } }: Model): number | undefined {
  if (!trouble) return undefined;
  const patienceMs = host.patienceMs();
  const troubledMs = awakeNow() - trouble.since;
  const askedMs = coolingUntil - Date.now();
  if (troubledMs < patienceMs && askedMs <= patienceMs) return patienceMs - troubledMs;
  const why =
    troubledMs < patienceMs
      ? `the server asks to wait ${formatDuration(askedMs)}`
      : `it has not answered for ${formatDuration(troubledMs)}`;
  throw new ModelError(trouble.isOutage ? "transient" : "rate-limit", `${trouble.cause}; ${why}`, { isOutage: true });
}

function waitingFor({ name, limiter: { trouble, coolingUntil } }: Model, patienceMs = 0): Waiting {
  if (trouble?.isOutage)
    return {
      on: "model",
      text: `${name} to come back: ${oneLine(trouble.cause, 160)}`,
      until: Date.now() + patienceMs,
      isOutage: true,
    };
  const text = coolingUntil ? `the rate limit of ${name} to cool down` : `its turn at ${name}`;
  return { on: "model", text, until: coolingUntil };
}

function turnOrNews(turn: Promise<Permit>, { limiter }: Model, patienceMs?: number): Promise<Permit | undefined> {
  let tell = () => {};
  const news = new Promise<undefined>((resolve) => {
    tell = () => resolve(undefined);
  });
  const stopListening = limiter.onChange(tell);
  const timeout = patienceMs === undefined ? undefined : new Timeout(patienceMs, tell);
  return Promise.race([turn, news]).finally(() => {
    stopListening();
    timeout?.clear();
  });
}
