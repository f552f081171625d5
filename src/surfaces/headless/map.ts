// `flotilla map`: progress goes to stderr, and the rows to stdout unless the map has a file for them.

import { setTimeout as sleep } from "node:timers/promises";
import { describeCounts, describeProgress, describeProjection, errorIn, formatUsage } from "../../display/index.ts";
import {
  type Agent,
  agentOf,
  type Command,
  type Connection,
  type FleetState,
  FlotillaError,
  failuresOf,
  finishedOf,
  isCutShort,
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
import { counted, formatDuration, oneLine, plainText, shortId } from "../../text/index.ts";
import { toJson } from "./json.ts";
import { lineAbout, mapLines, progressReporter } from "./progress.ts";

const REDRAW_MS = 100;

interface MapOptions {
  /** Starts the map, goes on with one, or stops it. */
  commandFor(state: FleetState): Command;
  json: boolean;
  /** It returns once workers have the map. */
  detaches?: boolean;
  /** The message of its reason is the name of a signal. */
  interrupted: AbortSignal;
  /** Aborted when stdout can take no more, as after `| head`. */
  readerGone: AbortSignal;
  out(line: string): void;
  err(line: string): void;
  /** Where stderr is a terminal: shows lines below all others, in place of the last ones. */
  status?(lines: readonly string[]): void;
}

/** Returns the exit code. */
export async function runMap(client: Connection, options: MapOptions): Promise<number> {
  const { commandFor, json, interrupted, readerGone, out, err, status } = options;
  const seen = { denials: 0, leftChanges: 0, mainHasWorked: false };
  const progressLine = progressReporter(status ? Infinity : undefined);
  function report(event: SessionEvent, state: FleetState): void {
    const shown = json && publicEventOf(event, state);
    if (shown) out(toJson(shown));
    if (event.type === "call_ended" && errorIn(event)?.startsWith("Denied")) seen.denials += 1;
    if (event.type === "item_ended" && event.outcome.status !== "completed" && event.outcome.files.length > 0)
      seen.leftChanges += 1;
    if (event.type === "replied" && event.agent === state.mainId) seen.mainHasWorked = true;
    // The opening and closing lines already tell of a resume, a pause and the end.
    const isResumed = event.type === "run_started" && agentOf(state, event.agent).runs.length > 1;
    const isEnd = event.type === "run_ended" || (event.type === "status_changed" && event.status === "paused");
    const line = !isEnd && !isResumed && progressLine(event, state);
    if (line) err(plainText(line));
  }
  const { state, warnings } = await mirror(client, { attended: false }, report);
  if (json) out(toJson({ type: "session", sessionId: state.sessionId }));
  for (const text of warnings) report({ type: "warning", text }, state);
  const command = commandFor(state);
  const { started } = await client.request(command).catch((error: unknown) => {
    throw error instanceof FlotillaError && error.code === "refused" ? misuse(error.message) : error;
  });
  const map = agentOf(state, started?.agent ?? state.mapIds.at(-1) ?? "");
  if (command.type === "resume_map")
    err(plainText(lineAbout(map, `goes on from ${describeProgress(map)}: ${runOf(map).description}`)));

  const hasFile = mapOf(map).output !== undefined;
  const stopped = AbortSignal.any(hasFile ? [interrupted] : [interrupted, readerGone]);
  // Paused, so that whatever opens the session next does not run up the bill that the user has just stopped.
  async function stop(): Promise<void> {
    // Workers are there to go on when a terminal closes, or its machine shuts down.
    const goesOn = runOf(map).remote && interrupted.aborted && interrupted.reason.message !== "SIGINT";
    if (!goesOn) await client.request({ type: "input", text: `/map pause ${map.id}` }).catch(() => {});
    await client.close();
  }
  if (stopped.aborted) void stop();
  else stopped.addEventListener("abort", stop);
  const redraw = status && setInterval(() => status(mapLines(map, state)), REDRAW_MS);
  try {
    const settled = client.request({ type: "settle" });
    if (options.detaches && (await Promise.race([whenWithWorkers(map), settled.then(() => false)]))) {
      if (json) out(toJson({ ...reportSession(state), status: runOf(map).status, reason: null }));
      err(
        lineAbout(
          map,
          `goes on with the workers. flotilla map -c collects it, and flotilla map -c --stop ends it. Once you have started another map here, use --resume ${shortId(state.sessionId)} in place of -c.`,
        ),
      );
      return 0;
    }
    if (!hasFile)
      for await (const row of rowsOf(client, map, settled)) out(toJson(json ? { type: "row", ...row } : row));
    await settled;
  } catch (error) {
    if (!stopped.aborted) throw error;
    await client.closed;
  } finally {
    clearInterval(redraw);
    status?.([]);
  }

  const run = runOf(map);
  if (json) out(toJson({ ...reportSession(state), status: run.status, reason: reasonOf(run) }));
  const remarks = [
    seen.denials > 0 &&
      `${counted(seen.denials, "call")} needed an approval or broke a rule, and did not run. Their items may not have done their work; see --permissions.`,
    seen.leftChanges > 0 &&
      `${counted(seen.leftChanges, "item")} changed files and did not complete. Those changes stay. In flotilla -c, /agents undo ${map.ref}.<index> takes back an item's.`,
    seen.mainHasWorked &&
      `The chat that started the map went on too, and flotilla -c shows it. The session has used ${formatUsage(state.usage)}.`,
  ];
  for (const line of [...closingLines(map), ...remarks]) if (line) err(plainText(line));
  return interrupted.aborted ? 130 : hasDoneAllAsked(map) ? 0 : 3;
}

async function whenWithWorkers(map: Agent): Promise<true> {
  while (!map.workflow?.isStarted) await sleep(REDRAW_MS, undefined, { ref: false });
  return true;
}

/** Items beyond `--first` do not count as left undone. Those beyond a trial, which waits for consent, do. */
function hasDoneAllAsked(agent: Agent): boolean {
  const { counts, limit, isTrial } = mapOf(agent);
  return counts.completed >= limit && !isTrial && runOf(agent).status !== "failed";
}

function closingLines(agent: Agent): (string | false | undefined)[] {
  const [map, run] = [mapOf(agent), runOf(agent)];
  const [left, failures] = [map.spec.total - finishedOf(map), failuresOf(map)];
  const { exhausted, status, reason } = run;
  const why = exhausted ? "its budget ran out" : (status !== "incomplete" || map.isTrial) && reason;
  const budget = exhausted ? ` --budget-${exhausted.usd === null ? "tokens" : "usd"} <more>` : "";
  const onlyThose = left > 0 && !isCutShort(map) ? ` --first ${failures}` : "";
  return [
    lineAbout(agent, `${describeCounts(agent)} · ${formatUsage(agent.usage)} · ${formatDuration(run.activeMs)}`),
    why ? `The map ${status === "paused" ? "paused" : "stopped"}: ${oneLine(why, 800).replace(/\.$/, "")}.` : undefined,
    describeProjection(agent),
    map.output && status !== "failed" && `The rows are in ${map.output.path}`,
    left > 0 && `To go on with the other ${counted(left, "item")}: flotilla map -c${budget}`,
    failures > 0 &&
      `To ${left > 0 && !onlyThose ? "also " : ""}run again the ${counted(failures, "item")} that did not complete: flotilla map -c --retry${onlyThose}`,
  ];
}
