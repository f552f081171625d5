// How a map's run ends, and what its parent reads of the rows.

import { describeItem, describeProjection } from "../../display/index.ts";
import {
  type Agent,
  agentOf,
  type Ending,
  failuresOf,
  type MapRow,
  type MapSpec,
  mapOf,
  pendingOf,
  runOf,
} from "../../protocol/index.ts";
import { counted, formatCount, headOf, oneLine } from "../../text/index.ts";
import type { Ledger } from "../journal/index.ts";
import { readRows } from "./rows.ts";

const MAX_FAILURES_SHOWN = 20;
const ROOM_FOR_ROWS = 40_000;
const LEAST_FOR_A_ROW = 400;

/** A map has completed only if every item has. `whyHeld` says why the rest were not to start. */
export function endingOf(ledger: Ledger, agent: Agent, whyHeld?: string): Ending {
  const map = mapOf(agent);
  const { total } = map.spec;
  const result = rowsInBrief(ledger, agent);
  const cause = map.cutShortIds
    .map((id) => runOf(agentOf(ledger.state, id)))
    .find((run) => run.exhausted || run.outage);
  if (cause) {
    const { exhausted, outage } = cause;
    // The item's own reason has the figures of a moment when others were still spending.
    const reason = outage ? cause.reason : "the session's budget ran out; raise it with /budget to go on";
    return { status: outage ? "failed" : "incomplete", reason, result, exhausted, outage };
  }
  const failures =
    failuresOf(map) > 0 && `${formatCount(failuresOf(map))} of ${counted(total, "item")} did not complete`;
  const held = pendingOf(map) > 0 && (whyHeld ?? `it was to run only the first ${counted(map.limit, "item")}`);
  const reason = [held, failures].filter(Boolean).join("; ");
  return { status: reason ? "incomplete" : "completed", reason: reason || null, result };
}

/** The failures first, a line of JSON each, so that no item's words can pass for another's. */
function rowsInBrief(ledger: Ledger, agent: Agent): string | null {
  const failures = readRows(ledger, agent, { from: 0, limit: MAX_FAILURES_SHOWN, filter: "failures" });
  // After a retry, the parent does not pay again for the rows that it has read.
  const hasReported = agent.runs.slice(0, -1).some(({ by, result }) => by !== "program" && result !== null);
  const endedAfter = hasReported ? mapOf(agent).retry?.seq : undefined;
  const limit = ROOM_FOR_ROWS / LEAST_FOR_A_ROW;
  const completed = readRows(ledger, agent, { from: 0, limit, filter: "completed", endedAfter });
  const share = Math.floor(ROOM_FOR_ROWS / Math.max(1, completed.length));
  const cut = (text: string | null, length: number) =>
    text && text.length > length ? `${headOf(text, length)}…` : text;
  function lineOf({ index, item, status, reason, result, output, files }: MapRow): string {
    const isWhole = output !== null && (result?.length ?? 0) <= share;
    const rest =
      status === "completed"
        ? isWhole
          ? { output }
          : { result: cut(result, share) }
        : {
            status,
            reason: cut(reason, LEAST_FOR_A_ROW),
            leftChangesIn: files.length > 0 ? files.slice(0, MAX_FAILURES_SHOWN) : undefined,
          };
    return JSON.stringify({ index, item: describeItem(item), ...rest });
  }
  return [...failures, ...completed].map(lineOf).join("\n") || null;
}

/** What each of the other items would do. */
export function describeTerms({ task, check, paths }: MapSpec): string {
  const terms = [check && `Check: ${check.command}`, paths && `Writes to: ${paths.join(", ")}`].filter(Boolean);
  return terms.length > 0 ? `${task}\n\n${terms.join("\n")}` : task;
}

export function consentQuestion(agent: Agent): string {
  const map = mapOf(agent);
  const failed = failuresOf(map) > 0 ? `, of which ${failuresOf(map)} did not complete` : "";
  const done = `The map ${agent.ref} has run ${map.next} of its ${counted(map.spec.total, "item")}${failed}.`;
  const cause = map.lastFailure && `The last failed because ${oneLine(map.lastFailure, 300).replace(/\.$/, "")}.`;
  return [done, cause, describeProjection(agent), `Run the other ${formatCount(pendingOf(map))}?`]
    .filter(Boolean)
    .join(" ");
}
