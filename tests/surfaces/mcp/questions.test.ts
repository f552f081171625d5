import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ElicitResult } from "@modelcontextprotocol/client";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import type { Script } from "../../support/servers/types.ts";
import { eventually } from "../../support/wait.ts";
import { connect } from "./client.ts";

const asker: Script = [
  { calls: [["ask_user", { question: "Which colour?", options: ["red", "teal"] }]] },
  ...["yes", "no", "dismissed"].map((path) => ({
    calls: [["create_file", { path, content: "paint" }]] as [string, object][],
  })),
  ({ told }) => ({ text: told }),
];
const args = ["--permissions", "ask"];

test.each([false, true])("questions and approvals go to the client's user (modern: %s)", async (modern) => {
  const world = await openWorld({ scripts: { asker } });
  const messages: string[] = [];
  const answers: ElicitResult[] = [
    { action: "accept", content: { answer: "mauve" } },
    { action: "accept", content: { answer: "once" } },
    { action: "accept", content: { answer: "no", reason: "not that one" } },
    { action: "cancel" },
  ];
  const onForm = ({ message }: { message: string }) => answers[messages.push(message) - 1] ?? { action: "cancel" };
  const { call } = await connect(world, { args, modern, onForm });
  const result = await call("delegate_task", { task: "@@asker", background: false });
  expect(result).toMatch(/mauve[\s\S]*The user said no: not that one[\s\S]*Denied[\s\S]*Files changed: yes\n/);
  expect(messages).toHaveLength(4);
  expect(messages[0]).toMatch(/a1 .* asks:\n> Which colour\?/);
  expect(messages[1]).toMatch(/a1 .*Allow create_file yes[\s\S]*\+paint/);
  expect(await call("list_agents")).not.toContain("a2 (");
});

test("without elicitation, what would ask is denied, also the caller's paths and check", async () => {
  const world = await openWorld({ scripts: { asker } });
  const { call } = await connect(world, { args });
  const result = await call("delegate_task", {
    task: "@@asker",
    paths: ["yes"],
    check: "touch yes",
    background: false,
  });
  expect(result).toContain("nobody is here to give it");
  expect(existsSync(join(world.cwd, "yes"))).toBe(false);
});

test("an approval that was open when the client went is put again", async () => {
  const writer: Script = [{ calls: [["create_file", { path: "a.txt", content: "a" }]] }, { text: "Done." }];
  const world = await openWorld({ scripts: { writer } });
  let isAsked = false;
  function neverAnswer() {
    isAsked = true;
    return new Promise<never>(() => {});
  }
  const first = await connect(world, { args, onForm: neverAnswer });
  await first.call("delegate_task", { task: "@@writer" });
  await eventually(() => isAsked);
  await first.client.close();

  const onForm = (): ElicitResult => ({ action: "accept", content: { answer: "once" } });
  const second = await connect(world, { args: ["-c"], onForm });
  expect(await second.call("wait_agents")).toContain("Files changed: a.txt");
});
