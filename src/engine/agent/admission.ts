// What a request needs before it is sent: a permit from the limiter, and room in the budget.
import type { Model, Permit } from "../models/index.ts";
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
    // A cool-down may have begun while it waited for the budget.
    if (!model.limiter.coolingUntil) return { permit, release };
    release();
  }
}

async function queueFor(host: Host, { limiter, name }: Model): Promise<Permit> {
  const turn = limiter.acquire(host.urgent, host.signal);
  try {
    for (;;) {
      const until = limiter.coolingUntil;
      const text = until ? `the rate limit of ${name} to cool down` : `its turn at ${name}`;
      const permit = await host.wait({ on: "model", text, until }, () =>
        Promise.race([turn, limiter.coolDownChanged()]),
      );
      if (permit) return permit;
    }
  } catch (error) {
    turn.then((permit) => permit.release()).catch(() => {});
    throw error;
  }
}
