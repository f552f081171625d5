// When an agent that has answered is woken by its inbox. Every wake-up costs a request with its whole conversation.
import {
  type Agent,
  type FleetState,
  type InboxMessage,
  liveChildren,
  runOf,
  runOfResult,
  wakes,
} from "../../protocol/index.ts";
import { isStuck } from "./waits.ts";

/** So few agents wake their parent one by one. */
const FEW = 4;
/** Short of a minute, so that the result is in a request by then. */
const LONGEST_HOLD_MS = 55_000;

/**
 * The time from which the letters are due, or undefined if none wakes. Results of completed runs are held until they
 * are as many as the agents still at work, so that N agents wake their parent about log2 N times.
 */
export function dueAt(
  state: FleetState,
  reader: Agent,
  letters: readonly InboxMessage[] = reader.inbox,
): number | undefined {
  const waking = letters.filter(wakes);
  if (waking.length === 0) return undefined;
  const completed = waking
    .flatMap((letter) => (letter.kind === "result" ? runOfResult(state, letter) : []))
    .filter(({ status }) => status === "completed");
  if (completed.length < waking.length) return 0;
  const atWork = liveChildren(state, reader.id).filter(
    (child) => runOf(child).by !== "program" && !isStuck(state, child),
  );
  if (completed.length >= atWork.length || completed.length + atWork.length <= FEW) return 0;
  return (completed[0]?.clockAt ?? 0) + LONGEST_HOLD_MS;
}
