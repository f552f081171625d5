// Sets budget aside for requests in flight.
import { LEAST_HELD_OUTPUT, refusal } from "../../protocol/index.ts";
import { checkPriced } from "../agents/index.ts";
import type { RunContext } from "../loop/index.ts";
import type { Model } from "../models/index.ts";
import { judgeSpend, type Reservation } from "../policy/index.ts";
import { limitsIn, type SessionServices } from "./services.ts";

const LEAST_EXPECTED_OUTPUT = 300;

export async function reserve(
  services: SessionServices,
  reservations: Set<Reservation>,
  run: RunContext,
  model: Model,
  input: number,
): Promise<() => void> {
  const { ledger } = run;
  checkPriced(model, limitsIn(services).budget.usd);
  const latest = run.agent.runs.at(-1);
  const costOf = (output: number): Reservation => ({
    agent: run.id,
    tokens: input + output,
    usd: model.costOf?.({ input, output, cacheRead: 0, cacheWrite: 0 }) ?? 0,
  });
  const wanted = costOf(
    Math.max(LEAST_EXPECTED_OUTPUT, latest?.steps ? Math.ceil(latest.usage.outputTokens / latest.steps) : 0),
  );
  const judge = () => judgeSpend(ledger.state, limitsIn(services).budget, wanted, reservations);

  let verdict = judge();
  for (; verdict.type === "wait"; verdict = judge()) {
    await run.wait({ on: "model", text: "room in the budget" }, () => run.until(() => judge().type !== "wait"));
  }
  if (verdict.type === "exhausted") {
    run.end({ status: "incomplete", reason: verdict.reason, result: null, exhausted: verdict.exhausted });
    throw refusal(`No request can be made, because ${verdict.reason}.`);
  }
  const { worker } = services.setup;
  if (worker) {
    const perToken = { tokens: 1, usd: costOf(1).usd - costOf(0).usd };
    await worker.lease(run, model, { least: { tokens: wanted.tokens, usd: wanted.usd }, perToken });
  }
  // Holding more than it likely needs refuses nobody: it only has requests go one by one as the budget nears its end.
  const held = costOf(Math.max(LEAST_HELD_OUTPUT, ledger.state.longestReply));
  reservations.add(held);
  return () => {
    reservations.delete(held);
    ledger.waiters.recheck();
  };
}
