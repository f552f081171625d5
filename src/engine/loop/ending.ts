// The end of a run. All that belongs to it goes into one commit, so a crash leaves all of it or none.

import {
  type Agent,
  type Citations,
  type Ending,
  isLive,
  liveChildren,
  type NewEvent,
  runOf,
} from "../../protocol/index.ts";
import { linksIn, pageKey } from "../../text/index.ts";
import { type Ledger, messageTo, type PendingCall } from "../journal/index.ts";

/** Does nothing if the run has ended already. */
export function endRun(ledger: Ledger, agent: Agent, ending: Ending, before: readonly NewEvent[] = []): void {
  if (isLive(agent)) ledger.commit([...before, ...endingEvents(ledger, agent, ending)]);
}

/** Ends a run with those below it, closes what it left open, and posts its result. */
export function endingEvents(ledger: Ledger, agent: Agent, ending: Ending): NewEvent[] {
  const { state } = ledger;
  const { id } = agent;
  const { parent, by, number, closing, outputSchema } = runOf(agent);
  const { progress, links } = ledger.contextOf(id);
  const result = ending.result ?? (parent === null ? null : progress.text || null);
  const wroteMore = parent !== null && progress.longestText.length > (result?.length ?? 0) && !outputSchema;
  const earlierReport = wroteMore ? progress.longestText : undefined;
  // Children share their parent's budget, halt or outage, so that they go on with it.
  const orphaned =
    (ending.status === "incomplete" && !closing) || ending.keepsClaim || ending.outage
      ? ending
      : ({ status: "stopped", reason: `its parent ${agent.ref} ended` } as const);
  const children = parent === null ? [] : liveChildren(state, id);
  const unanswerable = Object.values(state.questions).filter(
    ({ agent: asker, to }) => asker === id || (to === "agent" && parent === null && ending.status !== "completed"),
  );
  return [
    ...children.flatMap((child) =>
      endingEvents(ledger, child, {
        ...orphaned,
        result: null,
        ...(agent.map && { isCutShort: true, reason: ending.reason }),
      }),
    ),
    // A worker may have stored more of them than is known yet.
    ...(agent.remote ? [] : closingOfCalls(ledger, id)),
    ...unanswerable.map((question): NewEvent => ({ type: "question_closed", question: question.id, answer: null })),
    {
      type: "run_ended",
      agent: id,
      ...ending,
      result,
      earlierReport,
      citations: citationsIn(result ?? "", agent, links),
    },
    ...(parent === null || by === "program" || by === "map"
      ? []
      : [messageTo(parent, { kind: "result", from: id, run: number })]),
  ];
}

/** Gives a result to each of the agent's calls that has none. */
export const closingOfCalls = (ledger: Ledger, id: string): NewEvent[] =>
  [...ledger.contextOf(id).pending.values()].filter(({ result }) => !result).map((call) => cutShort(id, call));

function cutShort(agent: string, { call, started }: PendingCall): NewEvent {
  const text = started
    ? "Interrupted: the run ended while this call was under way, so its outcome is unknown."
    : "Not run: the run ended before this call began.";
  return { type: "call_ended", agent, call: call.id, tool: call.tool, ok: false, text };
}

/** Holds the links in a report against what its writer was shown. Undefined unless the run was about the web. `shown` holds page keys. */
function citationsIn(result: string, agent: Agent, shown: ReadonlySet<string>): Citations | undefined {
  const pages = agent.runs.flatMap(({ sources }) => sources.filter(({ kind }) => kind === "page"));
  if (pages.length === 0 && runOf(agent).maxPages === undefined) return undefined;
  const read = new Set(pages.flatMap(({ name, movedTo = name }) => [name, movedTo].map(pageKey)));
  const others = [...new Set(linksIn(result))].filter((link) => !read.has(pageKey(link)));
  return {
    unseen: others.filter((link) => !shown.has(pageKey(link))),
    unopened: others.filter((link) => shown.has(pageKey(link))),
  };
}
