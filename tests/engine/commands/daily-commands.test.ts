// The commands of the daily round.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openSession } from "../../../src/engine/index.ts";
import { openWorld } from "../../support/cli.ts";
import { eventually } from "../../support/wait.ts";
import { calling, delegating, openWired } from "../../support/wired.ts";

test("/effort holds for the fleet, /context adds up, /copy has the answer, and /init asks for the file", async () => {
  const main = [calling(delegating("w", { background: false })), { text: "THE ANSWER" }];
  const { session, from } = await openWired({
    scripts: { main, w: [{ text: "ok" }] },
    files: { "AGENTS.md": "Be kind." },
  });
  await expect(session.command("/copy")).rejects.toThrow("no answer");
  await expect(session.command("/effort most")).rejects.toThrow("low|medium|high");
  expect(await session.command("/effort HIGH")).toBe("Effort: high.");
  await session.send("go");
  expect([from("main")[0], from("w")[0]].map(({ body }) => body.reasoning_effort)).toEqual(["high", "high"]);
  expect(await session.command("/copy")).toBe("THE ANSWER");
  const context = await session.command("/context");
  expect(context).toMatch(/System prompt.*\n +AGENTS.md.*\n +Tools[\s\S]*Results of tools.*\n +Free/);
  expect(context.match(/[\d.]+(?=%)/g).reduce((sum, share) => sum + Number(share), 0)).toBeCloseTo(100, 0);
  await session.command("/effort default");
  await session.command("/init");
  await session.settle();
  expect(from("main").at(-1)).toMatchObject({ latest: expect.stringContaining("Write an AGENTS.md") });
  expect(from("main").at(-1).body.reasoning_effort).toBeUndefined();
  expect(await session.command("/clear")).toContain("Started session");
});

test("/mcp names a server that did not start, with the cause", async () => {
  const { session } = await openWired({ settings: { mcpServers: { broken: { command: "no-such-program" } } } });
  expect(await session.command("/mcp")).toMatch(/^broken: 0 tools\n .*did not start/);
});

test("a typed shell line makes no request, obeys deny rules, and reaches the agent with the next message", async () => {
  const settings = { permissions: { deny: ["run_command(rm *)"] } };
  const { home, cwd, env, server } = await openWorld({ scripts: { main: [{ text: "ok" }] }, settings });
  const session = await openSession({ home: join(home, ".flotilla"), cwd, env });
  onTestFinished(() => session.close());
  await expect(session.request({ type: "shell", command: "rm x" })).rejects.toThrow("rm *");
  const { job } = await session.request({ type: "shell", command: "echo $((6*7)); exit 3" });
  await eventually(() => session.state.jobs[job].end);
  await session.request({ type: "settle" });
  expect(server.requests).toEqual([]);
  await session.request({ type: "message", text: "Why?" });
  await session.request({ type: "settle" });
  expect(server.requests[0].told).toMatch(/The user ran echo.*3\)\.\s+> 42[\s\S]*Why\?/);
});
