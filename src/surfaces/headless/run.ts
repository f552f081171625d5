import { describeLeftToWorkers, isLeftToWorkers } from "../../display/index.ts";
import {
  type Command,
  type Connection,
  type FleetState,
  FlotillaError,
  liveAgents,
  mirror,
  noUsage,
  publicEventOf,
  type Reply,
  reportSession,
  runOf,
  type SessionEvent,
  type SessionResult,
} from "../../protocol/index.ts";
import { firstFew, plainText, shortId } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { toJson } from "./json.ts";
import { closingLines, progressReporter } from "./progress.ts";

interface HeadlessOptions {
  command: Command;
  json: boolean;
  /** A sub-agent that did not complete fails the run. */
  strict: boolean;
  /** Aborted when the process is told to end. */
  interrupted: AbortSignal;
  out(line: string): void;
  err(line: string): void;
  /** Goes to stderr too, but need not at once. */
  progress(line: string): void;
}

interface Outcome {
  code: number;
  result: SessionResult;
}

/** Returns the exit code. */
export async function runHeadless(client: Connection, options: HeadlessOptions): Promise<number> {
  const { command, json, strict, interrupted, out, err, progress } = options;
  const progressLine = progressReporter();
  let mainHasAnswered = false;
  let fleetHasWorked = false;
  function report(event: SessionEvent, current: FleetState): void {
    if (event.type === "run_ended" && event.agent === current.mainId && event.status !== "stopped")
      mainHasAnswered = true;
    if (event.type === "run_ended") fleetHasWorked = true;
    const shown = json && publicEventOf(event, current);
    if (shown) out(toJson(shown));
    const line = !json || event.type === "warning" ? progressLine(event, current) : undefined;
    if (line) progress(plainText(line));
  }

  const { state, warnings, stop } = await mirror(client, { attended: false }, report);
  if (json) out(toJson({ type: "session", sessionId: state.sessionId }));
  for (const text of warnings) report({ type: "warning", text }, state);
  const unfinished = liveAgents(state).filter(
    (agent) => runOf(agent).status !== "paused" && !agent.item && !isLeftToWorkers(agent),
  );
  if (!json && unfinished.length > 0)
    err(`Reopened with interrupted work: ${unfinished.map(({ ref }) => ref).join(", ")}.`);
  const remoteAtStart = describeLeftToWorkers(state);
  if (!json && remoteAtStart) err(remoteAtStart);

  let outcome: Outcome;
  try {
    const reply = await client.request(command);
    if (reply.detach) {
      await client.detach?.();
      reply.text = `The session goes on. To join it: flotilla attach ${shortId(state.sessionId)}`;
    }
    const settled =
      reply.switchTo || reply.quit || reply.detach ? {} : await client.request({ type: "settle", job: reply.job });
    outcome = outcomeOf(state, [reply, settled], mainHasAnswered);
  } catch (error) {
    outcome = failureOf(state, error, interrupted.aborted);
  }
  stop();

  const { code, result } = outcome;
  if (json) out(toJson(result));
  else if (result.text) out(plainText(result.text));
  for (const line of closingLines(result, json || !(fleetHasWorked || state.liveIds.length > 0))) err(plainText(line));
  const remoteAtEnd = describeLeftToWorkers(state);
  if (remoteAtEnd) err(`${remoteAtEnd} flotilla -c -p collects the results.`);
  if (Object.values(state.agents).some(({ runs }) => runs.at(-1)?.outage))
    err("A model was out. Nothing is lost: flotilla -c -p goes on with all that it cut short.");
  const incomplete = [...result.agents, ...result.maps].flatMap(({ ref, status }) =>
    status === "completed" ? [] : `${ref} (${status})`,
  );
  if (!strict || code !== 0 || incomplete.length === 0) return code;
  err(`flotilla: not every sub-agent completed: ${firstFew(incomplete, 10)}.`);
  return 3;
}

function outcomeOf(state: FleetState, replies: readonly Reply[], mainHasAnswered: boolean): Outcome {
  const report = reportSession(state);
  const texts = replies.flatMap(({ text }) => text ?? []);
  if (texts.length === 0 || mainHasAnswered) {
    const text = [...texts, report.text].filter(Boolean).join("\n\n");
    return { code: report.status === "completed" ? 0 : 1, result: { ...report, text } };
  }
  const sessionId = replies[0]?.switchTo;
  const moved = sessionId && { sessionId, usage: noUsage(), agents: [], maps: [] };
  return { code: 0, result: { ...report, ...moved, status: "completed", reason: null, text: texts.join("\n") } };
}

function failureOf(state: FleetState, error: unknown, interrupted: boolean): Outcome {
  const report = { ...reportSession(state), text: "" };
  if (interrupted)
    return {
      code: 130,
      result: { ...report, status: "stopped", reason: "interrupted; flotilla -c -p goes on from here" },
    };
  const code = error instanceof FlotillaError && error.code === "usage" ? 2 : 1;
  return { code, result: { ...report, status: "failed", reason: messageOf(error) } };
}
