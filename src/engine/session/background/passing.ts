// What passes between a starter and its background session while they are joined, besides mail.
import {
  type Agent,
  agentOf,
  type Connection,
  labelOf,
  type Question,
  runOf,
  tokensOf,
} from "../../../protocol/index.ts";
import type { Host } from "../../agent/index.ts";
import { ask } from "../../fleet/index.ts";
import type { Rig } from "../rig.ts";
import type { Line } from "./child.ts";

/** The stand-in asks each as its own, so it goes to the starter's person, to its main agent, or to nobody. */
export async function passQuestions(
  rig: Rig,
  host: Host,
  { connection, view }: Line,
  signal: AbortSignal,
): Promise<void> {
  const { ledger } = rig;
  const passed = new Set<string>();
  // One with no deadline is a teammate's, and is for the person in its pane alone.
  const fresh = () =>
    Object.values(view.state.questions).filter(({ id, deadline }) => deadline !== null && !passed.has(id));

  async function pass({ id, agent, kind, text, detail, options, rules }: Question): Promise<void> {
    const asker = agent === view.state.mainId ? "" : `${labelOf(agentOf(view.state, agent))} there: `;
    const isMoot = () => signal.aborted || !(id in view.state.questions);
    const answer = await ask(
      rig,
      host,
      `${id} ${view.state.seq}`,
      { kind, text: asker + text, detail, options, rules },
      isMoot,
    );
    if (!isMoot())
      await connection.request(
        answer === null ? { type: "decline", question: id } : { type: "answer", question: id, text: answer },
      );
  }

  const stale = Object.values(ledger.state.questions).filter(({ agent }) => agent === host.id);
  host.commit(stale.map(({ id }) => ({ type: "question_closed", question: id, answer: null })));
  signal.addEventListener("abort", () => ledger.recheck());
  while (await ledger.until(() => fresh().length > 0, signal)) {
    for (const question of fresh()) {
      passed.add(question.id);
      // Somebody who has joined the session may have answered first.
      pass(question).catch(() => {});
    }
  }
}

/** The permission mode and plan mode follow the starter's. */
export async function passRules(rig: Rig, { connection, view }: Line, signal: AbortSignal): Promise<void> {
  const { state } = rig.ledger;
  const commandsFor = ({ permissions, code }: typeof state.choices) => [
    `/permissions ${permissions ?? ""}`,
    `/code ${code ?? "off"}`,
  ];
  let passed = commandsFor(view.state.choices);
  const changed = () => commandsFor(state.choices).filter((text) => !passed.includes(text));
  while (await rig.ledger.until(() => changed().length > 0, signal)) {
    const texts = changed();
    passed = commandsFor(state.choices);
    for (const text of texts) await connection.request({ type: "input", text });
  }
}

/** A run after the first has a share of its own, on top of what the earlier ones spent. */
export async function passShare(standIn: Agent, connection: Connection): Promise<void> {
  const { session, usage } = runOf(standIn);
  const { tokens, usd } = session?.share ?? {};
  const amounts = [
    tokens ? `${tokensOf(standIn.usage) - tokensOf(usage) + tokens}` : "off tokens",
    usd ? `$${((standIn.usage.costUsd ?? 0) - (usage.costUsd ?? 0) + usd).toFixed(6)}` : "off usd",
  ];
  for (const amount of amounts) await connection.request({ type: "input", text: `/budget ${amount}` });
}
