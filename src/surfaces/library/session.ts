import {
  type AgentReport,
  agentOf,
  type Client,
  type Connection,
  type Delegation,
  type FleetState,
  hasEnded,
  messageOf,
  mirror,
  misuse,
  parseSlash,
  type Question,
  reportAgent,
  reportSession,
  type SessionEvent,
  type SessionResult,
} from "../../protocol/index.ts";

export interface Delegated {
  ref: string;
  id: string;
  /** Resolves when the run ends, whatever its status. Rejects if the session closes first. */
  result: Promise<AgentReport>;
}

export interface Session {
  readonly id: string;
  /** Tells the main agent something, and resolves as `settle` does. */
  send(text: string): Promise<SessionResult>;
  /** Goes on with interrupted work. Resolves once every agent has ended, is paused or waits on a paused one. */
  settle(): Promise<SessionResult>;
  /** Starts a sub-agent whose result comes to you, and not to the main agent. */
  delegate(delegation: Delegation): Promise<Delegated>;
  /** Rejects if the agent will make no further request. */
  steer(agent: string, text: string): Promise<void>;
  /** Runs a slash command, such as `/agents pause a1`, and resolves with its reply. */
  command(text: string): Promise<string>;
  /** How the session stands now. */
  report(): SessionResult;
  /** Returns the function that ends the subscription. */
  subscribe(listener: (event: SessionEvent) => void): () => void;
  /** Unfinished work goes on when the session is resumed. */
  close(): Promise<void>;
}

/** Resolves with an option or free text. Any answer to an approval that is not one of its options is a no. */
export type QuestionHandler = (question: Question) => string | Promise<string>;

export async function sessionOver(connection: Connection, onQuestion?: QuestionHandler): Promise<Session> {
  const listeners = new Set<(event: SessionEvent) => void>();
  const warnings: SessionEvent[] = [];
  let isOpening = true;
  const answer = (question: Question) => onQuestion && void answerWith(onQuestion, connection, question);
  const { state } = await mirror(connection, { attended: onQuestion !== undefined }, (event) => {
    if (isOpening && event.type === "warning") warnings.push(event);
    if (event.type === "question_asked") answer(event.question);
    for (const listener of listeners) listener(event);
  });
  isOpening = false;
  for (const question of Object.values(state.questions)) if (question.to === "person") answer(question);

  function listen(listener: (event: SessionEvent) => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  const report = () => structuredClone(reportSession(state));

  async function settle(): Promise<SessionResult> {
    await connection.request({ type: "settle" });
    return report();
  }

  return {
    id: state.sessionId,
    report,
    settle,
    send: (text) => connection.request({ type: "message", text }).then(settle),
    async delegate(delegation) {
      const { started } = await connection.request({ type: "delegate", delegation });
      const { id, ref } = agentOf(state, started?.agent ?? "");
      const result = Promise.race([
        endOf(state, id, started?.run ?? 0, listen),
        connection.closed.then((reason) => Promise.reject(reason)),
      ]);
      // A caller need not wait for it.
      result.catch(() => {});
      return { id, ref, result };
    },
    steer: async (agent, text) => void (await connection.request({ type: "steer", agent, text })),
    async command(text) {
      if (!parseSlash(text)) throw misuse("A command starts with /. Use send for a message.");
      return (await connection.request({ type: "input", text })).text ?? "";
    },
    subscribe(listener) {
      for (const warning of warnings) tell(listener, warning);
      return listen((event) => tell(listener, event));
    },
    close: () => connection.close(),
  };
}

/** As with an EventTarget, a listener's error is uncaught, and the other listeners are still told. */
function tell(listener: (event: SessionEvent) => void, event: SessionEvent): void {
  try {
    // The engine's own state shares parts of the event.
    listener(structuredClone(event));
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

function endOf(
  state: FleetState,
  id: string,
  number: number,
  listen: (listener: () => void) => () => void,
): Promise<AgentReport> {
  const agent = agentOf(state, id);
  return new Promise((resolve) => {
    const look = () => {
      const report = reportAgent(agent, agent.runs[number - 1]);
      if (!hasEnded(report.status)) return;
      stop();
      resolve(report);
    };
    const stop = listen(look);
    look();
  });
}

async function answerWith(onQuestion: QuestionHandler, client: Client, question: Question): Promise<void> {
  const text = await Promise.resolve(structuredClone(question))
    .then(onQuestion)
    .catch((error: unknown) => `The question could not be answered: ${messageOf(error)}`);
  // By now it may have timed out, or its agent may have been stopped.
  await client
    .request({ type: "answer", question: question.id, text: String(text ?? "").trim() || "no" })
    .catch(() => {});
}
