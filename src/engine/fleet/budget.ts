// Sets budget aside for requests in flight.
import { agentOf, refusal } from "../../protocol/index.ts";
import type { Host } from "../loop/index.ts";
import type { Model } from "../models/index.ts";
import { judgeSpend, type Reservation } from "../policy/index.ts";
import type { Crew } from "./services.ts";

const LEAST_EXPECTED_OUTPUT = 300;
const LEAST_HELD_OUTPUT = 1000;

export function checkPriced(model: Model, usdBudget: number | null): void {
  if (usdBudget === null || model.costOf) return;
  const way = "Give its provider a price, such as price: { input: 3, output: 15 }, or use a token budget";
  throw refusal(`A USD budget cannot be kept on ${model.name}, whose price is not known. ${way}.`);
}

export async function reserve(
  { around, reservations }: Crew,
  host: Host,
  model: Model,
  input: number,
): Promise<() => void> {
  const { ledger, signal } = host;
  checkPriced(model, around.limits().budget.usd);
  const run = agentOf(ledger.state, host.id).runs.at(-1);
  const costOf = (output: number): Reservation => ({
    agent: host.id,
    tokens: input + output,
    usd: model.costOf?.({ input, output, cacheRead: 0, cacheWrite: 0 }) ?? 0,
  });
  const wanted = costOf(
    Math.max(LEAST_EXPECTED_OUTPUT, run?.steps ? Math.ceil(run.usage.outputTokens / run.steps) : 0),
  );
  const judge = () => judgeSpend(ledger.state, around.limits().budget, wanted, reservations);

  let verdict = judge();
  for (; verdict.type === "wait"; verdict = judge()) {
    await host.wait({ on: "model", text: "room in the budget" }, () =>
      ledger.until(() => judge().type !== "wait", signal),
    );
  }
  if (verdict.type === "exhausted") {
    host.end({ status: "incomplete", reason: verdict.reason, result: null, exhausted: verdict.exhausted });
    throw refusal(`No request can be made, because ${verdict.reason}.`);
  }
  // Holding more than it likely needs refuses nobody: it only has requests go one by one as the budget nears its end.
  const held = costOf(Math.max(LEAST_HELD_OUTPUT, ledger.state.longestReply));
  reservations.push(held);
  return () => {
    reservations.splice(reservations.indexOf(held), 1);
    ledger.recheck();
  };
}
