import {
  agentOf,
  type Client,
  type Connection,
  type Delegation,
  hasEnded,
  type ImageUpload,
  isSlashCommand,
  mirror,
  misuse,
  type PublicEvent,
  publicEventOf,
  type Question,
  questionsForUser,
  type Run,
  reportAgent,
  reportMap,
  reportSession,
  runNumbered,
  runOf,
  type SessionResult,
} from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { type Mapped, type TypedMapRequest, typedRows } from "./map.ts";
import { jsonSchemaOf, type OutputSchema, type TypedReport, withOutput } from "./output.ts";

export interface Delegated<Output = unknown> {
  ref: string;
  id: string;
  /** Resolves when the run ends, whatever its status. Rejects if the session closes first. */
  result: Promise<TypedReport<Output>>;
}

export interface TypedDelegation<Output = unknown> extends Omit<Delegation, "outputSchema"> {
  /** A JSON Schema, or a schema from zod 4 or another library that follows Standard Schema and Standard JSON Schema. */
  outputSchema?: OutputSchema<Output>;
}

/** A PNG, JPEG, WebP or GIF. */
export interface Image {
  name?: string;
  data: Uint8Array;
}

export interface Session {
  readonly id: string;
  /** Tells the main agent something, and resolves as `settle` does. */
  send(text: string, options?: { images?: Image[] }): Promise<SessionResult>;
  /** Goes on with interrupted work. Resolves once every agent has ended, is paused or waits on a paused one. */
  settle(): Promise<SessionResult>;
  /** Starts a sub-agent whose result comes to you, and not to the main agent. */
  delegate<Output = unknown>(delegation: TypedDelegation<Output>): Promise<Delegated<Output>>;
  /** Runs one task over many items, each by a sub-agent of its own. The rows come to you, and not to the main agent. */
  map<Output = unknown>(request: TypedMapRequest<Output>): Promise<Mapped<Output>>;
  /** Rejects if the agent will make no further request. */
  steer(agent: string, text: string): Promise<void>;
  /** Runs a slash command, such as `/agents pause a1`, and resolves with its reply, which is for people and may be reworded. */
  command(text: string): Promise<string>;
  /** The session's current status and results. */
  report(): SessionResult;
  /** Returns the function that ends the subscription. */
  subscribe(listener: (event: PublicEvent) => void): () => void;
  /** Unfinished work goes on when the session is resumed. */
  close(): Promise<void>;
}

/** Resolves with an option or free text. Any answer to an approval that is not one of its options is a no. */
export type QuestionHandler = (question: Question) => string | Promise<string>;

export async function createSession(connection: Connection, onQuestion?: QuestionHandler): Promise<Session> {
  const listeners = new Set<(event: PublicEvent) => void>();
  /** By agent: the delegations and maps that are still at work. */
  const awaited = new Map<string, { resolve(): void; reject(reason: unknown): void }>();
  const answer = (question: Question) => onQuestion && void answerWith(onQuestion, connection, question);
  const { state, warnings } = await mirror(connection, { attended: onQuestion !== undefined }, (event, current) => {
    if (event.type === "question_asked") answer(event.question);
    const pausesMap = event.type === "status_changed" && event.status === "paused" && agentOf(current, event.agent).map;
    if (event.type === "run_ended" || pausesMap) {
      awaited.get(event.agent)?.resolve();
      awaited.delete(event.agent);
    }
    for (const listener of listeners) notify(listener, publicEventOf(event, current));
  });
  for (const question of questionsForUser(state)) answer(question);
  void connection.closed.then((reason) => {
    for (const { reject } of awaited.values()) reject(reason);
  });

  const report = () => structuredClone(reportSession(state));

  const reportOnEnd = <Report>(id: string, { status }: Run, reportOf: () => Report) =>
    new Promise<Report>((resolve, reject) => {
      const finish = () => resolve(structuredClone(reportOf()));
      if (hasEnded(status)) finish();
      else awaited.set(id, { resolve: finish, reject });
    });

  async function settle(): Promise<SessionResult> {
    await connection.request({ type: "settle" });
    return report();
  }

  return {
    id: state.sessionId,
    report,
    settle,
    send: async (text, { images } = {}) =>
      connection.request({ type: "message", text, images: images?.map(uploadOf) }).then(settle),
    async delegate({ outputSchema, ...rest }) {
      const delegation = { ...rest, outputSchema: outputSchema && jsonSchemaOf(outputSchema) };
      const { started } = await connection.request({ type: "delegate", delegation });
      const agent = agentOf(state, started?.agent ?? "");
      const { id, ref } = agent;
      const run = runNumbered(agent, started?.run ?? 0);
      const result = reportOnEnd(id, run, () => reportAgent(agent, run)).then((report) =>
        outputSchema ? withOutput(report, outputSchema) : report,
      );
      // A caller need not wait for it.
      result.catch(() => {});
      return { id, ref, result };
    },
    async map({ outputSchema, ...rest }) {
      const request = { ...rest, outputSchema: outputSchema && jsonSchemaOf(outputSchema) };
      const { started } = await connection.request({ type: "map", request, from: "program" });
      const map = agentOf(state, started?.agent ?? "");
      const result = reportOnEnd(map.id, runOf(map), () => reportMap(map));
      result.catch(() => {});
      return { id: map.id, ref: map.ref, result, rows: () => typedRows(connection, map, result, outputSchema) };
    },
    steer: async (agent, text) => void (await connection.request({ type: "steer", agent, text })),
    async command(text) {
      if (!isSlashCommand(text)) throw misuse("A command starts with /. Use send for a message.");
      return (await connection.request({ type: "input", text })).text ?? "";
    },
    subscribe(listener) {
      const own = (event: PublicEvent) => listener(event);
      for (const text of warnings) notify(own, { type: "warning", text });
      listeners.add(own);
      return () => void listeners.delete(own);
    },
    close: () => connection.close(),
  };
}

function uploadOf({ name = "image", data }: Image): ImageUpload {
  if (!(data instanceof Uint8Array)) throw misuse("An image's data must be its bytes, as readFile gives them.");
  return { name, data: Buffer.from(data).toString("base64") };
}

/** As with an EventTarget, a listener's error is uncaught, and the other listeners are still told. */
function notify(listener: (event: PublicEvent) => void, event?: PublicEvent): void {
  try {
    if (event) listener(event);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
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
