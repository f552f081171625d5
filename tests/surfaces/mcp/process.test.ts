import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { eventually, held } from "../../support/wait.ts";
import { connect } from "./client.ts";

test("-c starts a session, and after a kill or a hang-up hands over just the results still owed", async () => {
  const slow = held({ text: "late" });
  const world = await openWorld({ scripts: { quick: [{ text: "early" }], slow } });
  const args = ["-c"];
  const first = await connect(world, { args });
  await first.call("delegate_task", { task: "@@quick", background: false });
  await first.call("delegate_task", { task: "@@quick" });
  await eventually(async () => /a2 .*wait_agents has its result/.test(await first.call("list_agents")));
  await first.call("delegate_task", { task: "@@slow" });
  await eventually(() => world.from("slow").length === 1);
  await first.kill();

  const second = await connect(world, { args });
  await eventually(() => world.from("slow").length === 2);
  const otherWindow = await connect(world, { args });
  expect(await otherWindow.call("list_agents")).toContain("There are no sub-agents.");
  second.call("delegate_task", { task: "@@slow", background: false }).catch(() => {});
  await eventually(() => world.from("slow").length === 3);
  await second.client.close();

  slow.release();
  const third = await connect(world, { args });
  const results = await third.call("wait_agents");
  expect([...results.matchAll(/Result of (a\d).*: completed/g)].map(([, ref]) => ref)).toEqual(["a2", "a3", "a4"]);
});

test("stdout is protocol only, a cancellation that crosses a reply loses nothing, and it ends with stdin", async () => {
  const world = await openWorld({ scripts: { quick: [{ text: "early" }] } });
  const server = world.start(["mcp"], { stdin: null });
  const send = (message: object) => server.child.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const replies = () =>
    server.stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
  async function request(id: number, method: string, params: object) {
    send({ id, method, params });
    return JSON.stringify(await eventually(() => replies().find((reply) => reply.id === id)));
  }

  server.child.stdin?.write("not JSON\n{}\n");
  const clientInfo = { name: "test", version: "1" };
  await request(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  await request(2, "tools/call", { name: "delegate_task", arguments: { task: "@@quick" } });
  expect(await request(3, "tools/call", { name: "wait_agents" })).toContain("> early");
  send({ method: "notifications/cancelled", params: { requestId: 3 } });
  expect(await request(4, "tools/call", { name: "wait_agents" })).toContain("> early");
  server.child.stdin?.end();
  expect((await server.exited).code).toBe(0);
  expect(replies().map(({ id }) => id)).toEqual([1, 2, 3, 4]);
});

test("a reopened session offers the workers of the settings file that it was started with", async () => {
  const world = await openWorld({ scripts: { main: [{ text: "Hello." }] } });
  world.write("team.yaml", `workers: { address: "${new URL(world.server.url).host}" }`);
  const { sessionId } = await world.json("--config", "team.yaml", "Hello");
  const { client } = await connect(world, { args: ["--resume", sessionId] });
  const { tools } = await client.listTools();
  expect(tools.find(({ name }) => name === "delegate_task")?.inputSchema.properties).toHaveProperty("remote");
});

test("with no model it exits 2", async () => {
  const world = await openWorld();
  world.write(`${world.home}/.flotilla/config.yaml`, "");
  expect(await world.run(["mcp"])).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("setup") });
});
