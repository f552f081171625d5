// Questions and approvals are records with deadlines, so they outlive a crash, and any surface can answer.
import { lineageOf, type NewEvent, type Question, runOf } from "../../protocol/index.ts";
import { digest, type Host, messageTo } from "../loop/index.ts";
import type { Surroundings } from "./services.ts";

export type Query = Pick<Question, "kind" | "text" | "detail" | "options" | "rules">;

/** Null if nobody answers in time, if nobody is there to, or once the question `isMoot`. */
export async function ask(
  around: Surroundings,
  host: Host,
  call: string,
  query: Query,
  isMoot: () => boolean = () => false,
): Promise<string | null> {
  const { ledger, signal } = host;
  const { state } = ledger;
  const id = digest(host.id, call, query.text, query.detail ?? "");
  if (!(id in state.answers || id in state.questions)) host.commit(pose(around, host, id, query));
  const question = state.questions[id];
  if (question) {
    const { to, kind } = question;
    const deadline = question.deadline ?? undefined;
    const isOver = () => id in state.answers || (to === "person" && !around.isAttended()) || isMoot();
    const text = `${to === "person" ? "the user's" : "the main agent's"} ${kind === "approval" ? "approval" : "answer"}`;
    await host.wait({ on: "answer", text, until: deadline }, async () => {
      await ledger.until(isOver, signal, deadline);
      if (id in state.questions) host.commit([{ type: "question_closed", question: id, answer: null }]);
    });
  }
  return state.answers[id] ?? null;
}

function pose(around: Surroundings, { id: agent, ledger: { state } }: Host, id: string, query: Query): NewEvent[] {
  const { personTimeoutMs, agentTimeoutMs } = around.limits();
  const record = (to: Question["to"], timeoutMs: number | null): NewEvent => ({
    type: "question_asked",
    question: { ...query, id, agent, to, deadline: timeoutMs && Date.now() + timeoutMs },
  });
  if (around.isAttended()) return [record("person", personTimeoutMs)];

  const knownToMain = lineageOf(state, agent)
    .slice(0, -1)
    .every((member) => runOf(member).by !== "program");
  if (query.kind === "approval" || agent === state.mainId || !knownToMain) return [];
  const text = query.options.length > 0 ? `${query.text}\nOptions: ${query.options.join(" | ")}` : query.text;
  return [record("agent", agentTimeoutMs), messageTo(state.mainId, { kind: "question", from: agent, text }, id)];
}
