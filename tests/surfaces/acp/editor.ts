// The official ACP client, on the built `flotilla acp`. It keeps each thread as an editor would show it.
import { PassThrough, Readable, Writable } from "node:stream";
import {
  type ClientCapabilities,
  type ContentBlock,
  type CreateElicitationRequest,
  type CreateElicitationResponse,
  client,
  type McpServer,
  ndJsonStream,
  type RequestPermissionRequest,
  type SessionUpdate,
  type ToolCall,
} from "@agentclientprotocol/sdk";
import { expect } from "vitest";
import type { openWorld } from "../../support/cli.ts";
import { never } from "../../support/wait.ts";

export interface User {
  /** Returns the id of an option. */
  pick(request: RequestPermissionRequest, withdrawn: AbortSignal): string | Promise<string>;
  fill(form: CreateElicitationRequest): CreateElicitationResponse | Promise<CreateElicitationResponse>;
}

export async function openEditor(
  world: Awaited<ReturnType<typeof openWorld>>,
  clientCapabilities: ClientCapabilities = {},
) {
  const process = world.start(["acp"], { stdin: null });
  const { stdin, stdout } = process.child;
  if (!stdin || !stdout) throw new Error("the process has no pipes");
  const user: User = { pick: never, fill: never };
  const { agent } = client({ name: "test" })
    .onNotification("session/update", () => {})
    .onRequest("session/request_permission", async ({ params, signal }) => ({
      outcome: { outcome: "selected", optionId: await user.pick(params, signal) },
    }))
    .onRequest("elicitation/create", ({ params }) => user.fill(params))
    .connect(
      ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout.pipe(new PassThrough())) as ReadableStream<Uint8Array>),
    );
  const initialized = await agent.request("initialize", { protocolVersion: 1, clientCapabilities });

  /** Every line must be JSON. */
  const messages = () =>
    process.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));

  function thread(sessionId: string) {
    const updates = (): SessionUpdate[] =>
      messages().flatMap(({ method, params }) =>
        method === "session/update" && params.sessionId === sessionId ? params.update : [],
      );
    const all = <Kind extends SessionUpdate["sessionUpdate"]>(kind: Kind) =>
      updates().filter((each): each is Extract<SessionUpdate, { sessionUpdate: Kind }> => each.sessionUpdate === kind);
    const text = (kind: `${"user_message" | "agent_message" | "agent_thought"}_chunk` = "agent_message_chunk") =>
      all(kind)
        .map(({ content }) => (content.type === "text" ? content.text : ""))
        .join("");

    function calls(): ToolCall[] {
      const known = new Map<string, ToolCall>();
      for (const update of updates()) {
        if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") continue;
        const { sessionUpdate, ...fields } = update;
        expect(known.has(fields.toolCallId), "only a known call is updated").toBe(sessionUpdate === "tool_call_update");
        known.set(fields.toolCallId, { ...known.get(fields.toolCallId), ...fields } as ToolCall);
      }
      return [...known.values()];
    }

    async function prompt(...blocks: (string | ContentBlock)[]) {
      const prompt = blocks.map(
        (block): ContentBlock => (typeof block === "string" ? { type: "text", text: block } : block),
      );
      return (await agent.request("session/prompt", { sessionId, prompt })).stopReason;
    }
    return { sessionId, all, text, calls, prompt, cancel: () => agent.notify("session/cancel", { sessionId }) };
  }

  async function start(mcpServers: McpServer[] = []) {
    const opened = await agent.request("session/new", { cwd: world.cwd, mcpServers });
    return { ...opened, ...thread(opened.sessionId) };
  }

  return { process, agent, user, initialized, messages, thread, start };
}
