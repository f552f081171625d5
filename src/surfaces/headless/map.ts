// `flotilla map`: progress goes to stderr, and the rows to stdout unless the map has a file for them.

import { describeCounts, describeProjection, formatUsage } from "../../display/index.ts";
import {
  type Agent,
  agentOf,
  type Command,
  type Connection,
  type FleetState,
  failuresOf,
  finishedOf,
  mapOf,
  mirror,
  misuse,
  publicEventOf,
  reasonOf,
  reportSession,
  rowsOf,
  runOf,
  type SessionEvent,
} from "../../protocol/index.ts";
import { counted, formatDuration, oneLine, plainText } from "../../text/index.ts";
import { toJson } from "./json.ts";
import { mapLines, progressReporter } from "./progress.ts";

const REDRAW_MS = 100;

interface MapOptions {
  /** Starts the map, or goes on with one. */
  commandFor(state: FleetState): Command;
  json: boolean;
  interrupted: AbortSignal;
  out(line: string): void;
  err(line: string): void;
  /** Where stderr is a terminal: shows lines below all others, in place of the last ones. */
  status?(lines: readonly string[]): void;
}

/** Returns the exit code. */
export async function runMap(client: Connection, options: MapOptions): Promise<number> {
  const { commandFor, json, interrupted, out, err, status } = options;
  const progressLine = progressReporter(status ? Infinity : undefined);
  function report(event: SessionEvent, state: FleetState): void {
    const shown = json && publicEventOf(event, state);
    if (shown) out(toJson(shown));
    const isEnd = event.type === "run_ended" || (event.type === "status_changed" && event.status === "paused");
    const line = !isEnd && progressLine(event, state);
    if (line) err(plainText(line));
  }
  const { state, warnings } = await mirror(client, { attended: false }, report);
  if (json) out(toJson({ type: "session", sessionId: state.sessionId }));
  for (const text of warnings) report({ type: "warning", text }, state);
  const { started } = await client.request(commandFor(state)).catch((error: Error & { code?: string }) => {
    throw error.code === "refused" && !interrupted.aborted ? misuse(error.message) : error;
  });
  const map = agentOf(state, started?.agent ?? "");
  const redraw = status && setInterval(() => status(mapLines(map)), REDRAW_MS);
  try {
    const settled = client.request({ type: "settle" });
    if (!mapOf(map).output)
      for await (const row of rowsOf(client, map, settled)) out(toJson(json ? { type: "row", ...row } : row));
    await settled;
  } catch (error) {
    if (!interrupted.aborted) throw error;
    await client.closed;
  } finally {
    clearInterval(redraw);
    status?.([]);
  }
  if (json) out(toJson(reportSession(state)));
  for (const line of closingLines(map)) err(plainText(line));
  const isDone = mapOf(map).counts.completed >= mapOf(map).limit && runOf(map).status !== "failed";
  return interrupted.aborted ? 130 : isDone ? 0 : 3;
}

function closingLines(agent: Agent): string[] {
  const [map, run] = [mapOf(agent), runOf(agent)];
  const left = map.spec.total - finishedOf(map);
  const isOwnReason = run.exhausted || run.status === "paused" || run.status === "failed" || run.status === "stopped";
  const why = isOwnReason && reasonOf(run)?.replace(/; raise it with .*/, "");
  const budget = run.exhausted ? ` --budget-${run.exhausted.usd === null ? "tokens" : "usd"} <more>` : "";
  const lines = [
    `${agent.ref.padEnd(4)} ${describeCounts(agent).replace("running", "interrupted")} · ${formatUsage(agent.usage)} · ${formatDuration(run.activeMs)}`,
    why && `The map ${run.status === "paused" ? "paused" : "stopped"}: ${oneLine(why, 800).replace(/\.$/, "")}.`,
    describeProjection(agent),
    map.output && run.status !== "failed" && `The rows are in ${map.output.path}`,
    left > 0 && `To go on with the other ${counted(left, "item")}: flotilla map -c${budget}`,
    failuresOf(map) > 0 &&
      `To ${left > 0 ? "also " : ""}run again the ${counted(failuresOf(map), "item")} that did not complete: flotilla map -c --retry`,
  ];
  return lines.filter((line): line is string => Boolean(line));
}
