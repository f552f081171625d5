// A call that waits for agents: its progress, its time limit, and the forms that interrupt it.
import { type InputRequiredResult, inputRequired, type ServerContext } from "@modelcontextprotocol/server";
import * as z from "zod";
import { describeAgentIn } from "../../display/index.ts";
import { type Agent, isLive, type ResultId } from "../../protocol/index.ts";
import type { Questions } from "./questions.ts";
import { type SessionHandle, until } from "./session-handle.ts";

const POLL_MS = 500;
/** Progress is sent this often even if nothing has changed, because clients take silence for a hang. */
const HEARTBEAT_MS = 10_000;
const MAX_NAMED = 5;
/** A client gives up on a call that asks for input too many times. */
const MAX_ROUNDS = 8;

/** What a call carries through the client when it is repeated with filled forms. It grants nothing, so it is not signed. */
interface RequestState {
  rounds: number;
  deadline?: number;
  started?: ResultId;
}

const requestStateSchema: z.ZodType<RequestState> = z.object({
  rounds: z.int(),
  deadline: z.number().optional(),
  started: z.object({ from: z.string(), run: z.int() }).optional(),
});

export interface Call {
  session: SessionHandle;
  questions: Questions;
  request: ServerContext["mcpReq"];
}

export function requestStateOf({ request }: Call): RequestState {
  const text = request.requestState<string>();
  return text === undefined ? { rounds: 0 } : requestStateSchema.parse(JSON.parse(text));
}

/** Resolves with forms if the user is needed first, and with nothing once it `isOver` or time is up. Rejects if cancelled. */
export async function waitFor(
  call: Call,
  agents: readonly Agent[],
  isOver: () => boolean,
  callState: RequestState,
): Promise<InputRequiredResult | undefined> {
  const { session, questions, request } = call;
  const timeUp = new AbortController();
  const { deadline, rounds } = callState;
  const timer = deadline && setTimeout(() => timeUp.abort(), Math.max(0, deadline - Date.now()));
  const stopReporting = reportProgress(call, agents);
  // Only an abort makes it reject.
  await until(session, () => isOver() || questions.needsReply, AbortSignal.any([request.signal, timeUp.signal])).catch(
    () => {},
  );
  clearTimeout(timer);
  stopReporting();
  request.signal.throwIfAborted();
  if (isOver() || !questions.needsReply || rounds >= MAX_ROUNDS) return undefined;
  const requestState = JSON.stringify({ ...callState, rounds: rounds + 1 });
  return inputRequired({ inputRequests: questions.forms(), requestState });
}

/** Returns the function that ends it. */
function reportProgress({ session, request }: Call, agents: readonly Agent[]): () => void {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return () => {};
  let last = { message: "", at: 0, progress: 0 };
  function poll(): void {
    const live = agents.filter(isLive);
    const tally = `${agents.length - live.length} of ${agents.length} ended`;
    const message = [tally, ...live.slice(0, MAX_NAMED).map((agent) => describeAgentIn(session.state, agent))].join(
      "; ",
    );
    if (live.length === 0 || (message === last.message && Date.now() - last.at < HEARTBEAT_MS)) return;
    // The number has to rise with each notification, so it counts those and not agents.
    last = { message, at: Date.now(), progress: last.progress + 1 };
    const params = { progressToken, progress: last.progress, message };
    request.notify({ method: "notifications/progress", params }).catch(() => {});
  }
  poll();
  const timer = setInterval(poll, POLL_MS);
  return () => clearInterval(timer);
}
