// Runs `flotilla web` in a world, and calls its API as a script would.

import { onTestFinished } from "vitest";
import type { openWorld } from "./cli.ts";
import { eventually } from "./wait.ts";

export async function serveWeb(world: Awaited<ReturnType<typeof openWorld>>, port = "0", ...flags: string[]) {
  const run = world.start(["web", "--port", port, ...flags]);
  const link = new URL(await eventually(() => /http:\S+/.exec(run.stdout)?.[0]));
  const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
  const send = (path: string, init: RequestInit = {}) => fetch(`${link.origin}/api${path}`, { headers, ...init });

  async function call(method: string, path: string, body?: unknown) {
    const response = await send(path, { method, body: body === undefined ? undefined : JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  }

  async function newChat() {
    const { id } = (await call("POST", "/sessions")).body;
    const command = (body: object) => call("POST", `/sessions/${id}/commands`, body);
    async function say(text: string) {
      await command({ type: "input", text });
      await command({ type: "settle" });
    }
    return { id, command, say };
  }

  /** The list grows as updates come. */
  async function watch(id: string) {
    const updates = [];
    const leaving = new AbortController();
    onTestFinished(() => leaving.abort());
    const { body } = await send(`/sessions/${id}/events`, { signal: leaving.signal });
    void (async () => {
      let rest = "";
      for await (const text of body.pipeThrough(new TextDecoderStream())) {
        const frames = (rest + text).split("\n\n");
        rest = frames.pop();
        updates.push(
          ...frames.filter((frame) => frame.startsWith("data: ")).map((frame) => JSON.parse(frame.slice(6))),
        );
      }
    })().catch(() => {});
    await eventually(() => updates[0]);
    return updates;
  }

  return { run, link, headers, send, call, newChat, watch };
}
