// What an agent is told beforehand, so that it need not learn it by failing.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { calling, openWired } from "../../support/wired.ts";

test("the main agent hears the branch and whether work is uncommitted, as each turn begins", async () => {
  const { session, server, cwd, env, write } = await openWired({ scripts: { main: [{ text: "ok" }] } });
  await session.send("@@main one");
  execFileSync("git", ["init", "--quiet", "--initial-branch", "fix/dates"], { cwd, env });
  await session.send("two");
  write("secret-name.txt", "x");
  await session.send("three");
  await session.send("four");

  expect(server.requests.map(({ latest }) => /git was.*?\./.exec(latest)?.[0])).toEqual([
    undefined,
    'git was on the branch "fix/dates", with nothing uncommitted.',
    'git was on the branch "fix/dates", with 1 uncommitted change.',
    undefined,
  ]);
});

test("the limit of runs is in the system prompt", async () => {
  const { session, server } = await openWired({
    settings: { subagents: { maxPerTurn: 7 } },
    scripts: { main: [{ text: "ok" }] },
  });
  await session.send("@@main go");

  expect(server.requests[0]?.system).toContain("At most 7 sub-agent runs");
});

test("after a failed check the agent is asked for its whole report", async () => {
  const { server, finish } = await openWired({
    settings: { permissions: { mode: "all" } },
    scripts: { helper: [{ text: "done" }, calling(["create_file", { path: "ok", content: "x" }]), { text: "done" }] },
  });
  await finish("helper", { check: "test -e ok" });

  expect(server.requests[1]?.latest).toContain("whole report");
});

test("a tool that a rule denies outright is not offered, and a call to it meets the rule", async () => {
  const { server, finish } = await openWired({
    settings: { permissions: { deny: ["web_search", "read_file(.env)"] } },
    scripts: {
      helper: [calling(["web_search", { query: "x" }], ["read_file", { path: "/etc/hosts" }]), { text: "done" }],
    },
  });
  await finish("helper");

  expect(server.requests[0]?.tools).toContain("read_file");
  expect(server.requests[0]?.tools).not.toContain("web_search");
  expect(server.requests[1]?.latest).toMatch(/rule web_search denies.*outside the workspace.*relative/s);
});
