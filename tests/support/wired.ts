// Opens the built library against a mock model server: the real wires, without the cost of a process.
import { join } from "node:path";
import { type Delegation, openSession, type SessionEvent, type SessionOptions } from "flotilla-agents";
import { expect, onTestFinished } from "vitest";
import { openWorld, type WorldOptions } from "./cli.ts";
import type { ModelRequest, Reply } from "./servers/index.ts";

type Call = NonNullable<Reply["calls"]>[number];

export const calling = (...calls: Call[]): Reply => ({ calls });
export const reading = (path: string): Call => ["read_file", { path }];
export const delegating = (name: string, input: object = {}): Call => [
  "delegate_task",
  { task: `@@${name} do your part`, description: `job ${name}`, ...input },
];

/** Each item is answered by the script of its name. */
export const mapping = (items: string[], input: object = {}): Call => [
  "map_task",
  { task: "@@{{item}} do your part", items, agent: "answer", ...input },
];

export const names = (stem: string, length: number) => Array.from({ length }, (_, index) => `${stem}${index + 1}`);

/** Goes by the count of requests, where a list goes by steps, which a retry repeats and compaction resets. */
export function inTurn(...replies: (Reply | ((request: ModelRequest) => Reply | Promise<Reply>))[]) {
  let turn = 0;
  return (request: ModelRequest) => {
    const reply = replies[Math.min(turn++, replies.length - 1)] ?? {};
    return typeof reply === "function" ? reply(request) : reply;
  };
}

export const billed = (requests: ModelRequest[]) => ({
  inputTokens: requests.reduce((sum, { usage }) => sum + usage.input, 0),
  outputTokens: requests.reduce((sum, { usage }) => sum + usage.output, 0),
});

/** The test fails if the server refuses any request as malformed. */
export async function openWired({ agents, ...options }: WorldOptions & Pick<SessionOptions, "agents"> = {}) {
  const subagents = { maxConcurrent: 8, ...(options.settings?.subagents as object) };
  const world = await openWorld({ ...options, settings: { ...options.settings, subagents } });
  const session = await openSession({ home: join(world.home, ".flotilla"), cwd: world.cwd, env: world.env, agents });
  const events: SessionEvent[] = [];
  session.subscribe((event) => events.push(event));
  onTestFinished(async () => {
    await session.close();
    expect(world.server.violations, "the model server refused requests").toEqual([]);
  });

  const launch = (name: string, more: Partial<Delegation> = {}) =>
    session.delegate({ task: `@@${name} do your part`, ...more });
  const finish = async (name: string, more?: Partial<Delegation>) => (await launch(name, more)).result;
  const eventsOf = <Type extends SessionEvent["type"]>(type: Type) =>
    events.filter((event): event is SessionEvent & { type: Type } => event.type === type);
  return { ...world, session, events, eventsOf, launch, finish };
}
