// The activity: one attempt at one run. It first looks for a stored result, then claims the run, and goes on from the last checkpoint.
import { setTimeout as sleep } from "node:timers/promises";
import { FlotillaError, refusal } from "../../protocol/index.ts";
import { formatDuration, oneLine, shortId } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import {
  type ActivityContext,
  type ActivityInput,
  type ActivityResult,
  isPausedBy,
  NAMES,
  type Parking,
  STOPPED,
  WorkflowStore,
  whyUnfit,
  withRetries,
} from "../cluster/index.ts";
import type { Assignment } from "./assignment.ts";
import { Attempt } from "./attempt.ts";
import { CheckpointLog, FENCED } from "./checkpoint-log.ts";
import { throwIfLeftToOthers } from "./keys.ts";
import type { Machine } from "./machine.ts";
import type { WorkflowCopy, Workflows } from "./workflows.ts";

const HEARTBEATS_A_TIMEOUT = 5;
/** A worker that can do nothing with a run would otherwise take them all, as fast as they come. */
const REFUSAL_MS = 1000;
const LEASE_MS = 15_000;

export async function runActivity(
  machine: Machine,
  workflows: Workflows,
  input: ActivityInput,
  context: ActivityContext,
): Promise<ActivityResult> {
  const { cancellationSignal: cancelled, info } = context;
  const lostAfterMs = info.heartbeatTimeoutMs ?? 0;
  const heartbeat = setInterval(() => context.heartbeat(), lostAfterMs / HEARTBEATS_A_TIMEOUT);
  const lost = new AbortController();
  cancelled.addEventListener("abort", () => {
    const { notFound, timedOut } = context.cancellationDetails ?? {};
    if (notFound || timedOut) lost.abort(FENCED);
  });
  const copy = workflows.copyOf(input.workflow);
  // A copy with no listener is discarded.
  const keep = () => {};
  copy.listeners.add(keep);
  if (machine.busySlots++ === 0) machine.setup.models.tryAgain();
  const store = new WorkflowStore(withRetries(machine.store, lost.signal, machine.warn), input.workflow);
  const log = new CheckpointLog(store, input.position, info.currentAttemptScheduledTimestampMs);
  let assignment: Awaited<ReturnType<typeof assignmentFor>>;
  try {
    assignment = await assignmentFor(machine, copy, log, input);
    const handle = context.client.workflow.getHandle(input.workflow);
    const parked =
      assignment &&
      (await attemptRun({
        ...assignment,
        store,
        log,
        lost,
        handOn: cancelled,
        lostAfterMs,
        askForLease: (request) =>
          context.client.withDeadline(Date.now() + LEASE_MS, () =>
            handle.executeUpdate(NAMES.update, { args: [request] }),
          ),
      }));
    const { spent, longestReply, ending = STOPPED } = log.status;
    return { spent, longestReply, ...(parked ? { parked } : { status: ending.status }) };
  } catch (error) {
    const { spent, longestReply } = log.status;
    if (error === FENCED && log.hasBegun) await copy.store.removeStrays().catch(() => {});
    // The next attempt finds out how the run stands.
    if (error === FENCED) return { spent, longestReply, parked: { version: 0 } };
    machine.warn(messageOf(error));
    // Temporal keeps the error, and one from the work itself may name a file.
    const quotesNoWork = !assignment && error instanceof FlotillaError;
    throw quotesNoWork ? error : refusal(`The worker ${machine.info.name} has failed. Its log says why.`);
  } finally {
    machine.busySlots--;
    copy.listeners.delete(keep);
    clearInterval(heartbeat);
  }
}

/** Undefined if the workflow is over. Rejects if this worker cannot take the run, which Temporal then gives to another. */
async function assignmentFor(
  machine: Machine,
  copy: WorkflowCopy,
  log: CheckpointLog,
  { format, position }: ActivityInput,
) {
  try {
    const throwIfUnfit = (model?: string) => {
      const why = whyUnfit(machine.info, model, format);
      if (why) throw refusal(why);
    };
    throwIfUnfit();
    copy.note(await copy.store.readControls());
    if (copy.controls?.isOver) return undefined;
    const manifest = await copy.manifest();
    throwIfUnfit(manifest.model);
    await log.read();
    if (!log.status.ending) await throwIfLeftToOthers(machine, manifest.model, log.status);
    return { machine, copy, position, manifest, task: await copy.store.readTask(position) };
  } catch (error) {
    await sleep(REFUSAL_MS);
    throw error;
  }
}

/** Undefined if the run has ended. */
async function attemptRun(assignment: Assignment): Promise<Parking | undefined> {
  const { machine, copy, log, position, task } = assignment;
  const { controls } = copy;
  if (log.status.ending || !controls) return undefined;
  const isPaused = isPausedBy(controls, position) || assignment.handOn.aborted;
  // An item that could not even be tried only needs a checkpoint, so that the starter takes it up.
  if (!isPaused && task.start.some(({ type }) => type === "run_ended"))
    return void (await log.claim(machine.info.name, { ending: STOPPED }));
  if (isPaused) {
    if (log.hasBegun && !log.status.isParked) await log.claim(machine.info.name, { isParked: true });
    return { version: controls.version };
  }
  await log.claim(machine.info.name);
  return log.status.ending ? undefined : runAndLog(assignment);
}

async function runAndLog(assignment: Assignment): Promise<Parking | undefined> {
  const { machine, log, manifest, task } = assignment;
  const name = `${shortId(manifest.sessionId)} ${task.ref}`;
  const parked = await new Attempt(assignment).run().catch((error: unknown) => {
    if (error === FENCED) machine.log(`${name} was stopped, or has gone to another worker`);
    throw error;
  });
  const { ending, activeMs } = log.status;
  const reason = ending?.reason ? `: ${oneLine(ending.reason, 300)}` : "";
  machine.log(
    `${name} ${ending ? `${ending.status} (${formatDuration(activeMs)})${reason}` : "will go on later, on any worker"}`,
  );
  return ending ? undefined : parked;
}
