// When a run starts, and when it counts as done: after, check and output_schema.

import { expect, test } from "vitest";
import * as z from "zod";
import { call, count, delegate, openFleet, together } from "../../support/library.ts";
import { eventually, gate } from "../../support/wait.ts";

const ALL = { settings: { permissions: { mode: "all" } } } as const;
const create = (path: string) => call("create_file", { path, content: "x" });

test("a failing check goes back twice, and the evidence has its outcome", async () => {
  const main = [
    together(delegate("liar", { check: "echo NOPE; exit 3" }), delegate("learner", { check: "cat made" })),
    "ok",
  ];
  const { session, heard, from } = await openFleet(
    { main, liar: ["All tests pass."], learner: ["done", create("made"), "done now"] },
    ALL,
  );
  expect((await session.send("go")).agents).toMatchObject([
    { status: "failed", reason: expect.stringMatching(/exit code 3.*NOPE/), check: { passed: false } },
    { status: "completed", result: "done now", check: { command: "cat made", passed: true } },
  ]);
  expect([from("liar").length, count(heard("liar"), "> NOPE")]).toEqual([3, 2]);
  expect(heard("main")).toContain("Check: cat made passed (exit code 0), at try 2");
});

test("a check is approved once, when it is delegated, and gains no right", async () => {
  const asked: string[] = [];
  const main = [
    together(...["touch a; false", "rm b", "touch c"].map((check, index) => delegate(`w${index}`, { check }))),
    "ok",
  ];
  const { session, heard, read } = await openFleet(
    { main, w: ["done"] },
    {
      settings: { permissions: { deny: ["run_command(rm *)"] } },
      onQuestion: ({ detail }) => (asked.push(detail) && detail.includes("touch a") ? "once" : "no"),
    },
  );
  expect((await session.send("go")).agents).toHaveLength(1);
  expect([asked.length, read("a"), read("c")]).toEqual([2, "", undefined]);
  expect(heard("main")).toContain("run_command(rm *) denies");
});

test("a steer that comes during the check is read, and the check is run again", async () => {
  const { session, write, read } = await openFleet({ w: ["first", "second"] }, ALL);
  const agent = await session.delegate({
    task: "@@w go",
    check: "echo ran >> log; until [ -e go ]; do sleep 0.02; done",
  });
  await eventually(() => read("log"));
  await session.steer("a1", "one more thing");
  write("go", "");
  expect([(await agent.result).result, read("log")]).toEqual(["second", "ran\nran\n"]);
});

test("agents wait for others with no slot, get their results once, and survive a restart", async () => {
  const slow = gate();
  const main = [
    together(
      delegate("api", { name: "api", background: false }),
      delegate("docs", { name: "docs", after: "api" }),
      delegate("site", { after: ["docs", "a1"] }),
      delegate("free"),
    ),
    "ok",
  ];
  const settings = { subagents: { maxConcurrent: 2 } };
  const { session, open, heard, from } = await openFleet(
    { main, api: [slow.before("FIVE-ROUTES")], docs: ["TWO-PAGES"], site: ["built"], free: ["free"] },
    { settings },
  );
  session.send("go").catch(() => {});
  await eventually(() => from("free").length > 0 && session.report().agents.length === 4);
  expect(await session.command("/agents")).toMatch(/queued.*job site.*waiting for a\d, a1/);
  await session.close();
  slow.open();
  expect((await (await open({ resume: session.id })).settle()).agents.map(({ status }) => status)).toEqual(
    Array(4).fill("completed"),
  );
  expect([
    count(heard("site"), "FIVE-ROUTES"),
    count(heard("site"), "TWO-PAGES"),
    count(heard("main"), "FIVE-ROUTES"),
  ]).toEqual([1, 1, 1]);
});

test("a failure runs down the chain with no request, and a resume waits again", async () => {
  const slow = gate();
  const { session, from } = await openFleet({ w1: [slow.before("ok")], w: ["ok"] });
  await session.delegate({ task: "@@w1 go" });
  for (const number of [2, 3]) await session.delegate({ task: `@@w${number} go`, after: [`a${number - 1}`] });
  await session.command("/agents stop a1");
  expect((await session.settle()).agents[2]).toMatchObject({
    status: "failed",
    reason: expect.stringMatching(/after a2.*did not complete/),
  });
  expect([...from("w2"), ...from("w3")]).toEqual([]);
  await session.command("/agents resume all");
  expect(
    session
      .report()
      .agents.map(({ status }) => status)
      .slice(1),
  ).toEqual(["queued", "queued"]);
  slow.open();
  await eventually(() => session.report().agents[2].status === "completed");
});

test.each([
  [{ after: ["ghost"] }, /No sub-agent is called "ghost"/],
  [{ name: "me", after: ["ME"] }, /cycle/],
  [{ output_schema: { type: "objekt" } }, /not a valid JSON Schema.*type/],
  [{ output_schema: { bugs: "integer" } }, /unknown keyword: "bugs"/],
  [{ output_schema: "{" }, /must be a JSON object/],
  [{ isolation: "worktree" }, /not in a git repository/],
])("%j is refused at the call", async (terms, cause) => {
  const { session, heard } = await openFleet({ main: [delegate("w", terms), "ok"] });
  expect([(await session.send("go")).agents, heard("main")]).toEqual([[], expect.stringMatching(cause)]);
});

test("a result that does not fit its schema gets one more try, and is typed in the library", async () => {
  const w = ['{"bugs":"many"}', 'Here:\n```json\n{"bugs":3}\n```'];
  const { session, heard, from } = await openFleet({ w, prose: ["three"], odd: ['{"bugs":3}'] });
  const outputSchema = z.object({ bugs: z.int() });
  const finish = async (task: string, schema = outputSchema) =>
    (await session.delegate({ task, outputSchema: schema })).result;
  expect(await finish("@@w count")).toMatchObject({ status: "completed", result: '{"bugs":3}', output: { bugs: 3 } });
  expect(heard("w")).toMatch(/fit this schema: .*"bugs"[\s\S]*\/bugs must be integer/);
  expect([(await finish("@@prose count")).reason, from("prose").length]).toEqual([
    expect.stringContaining("it is not JSON"),
    2,
  ]);
  expect(
    (
      await finish(
        "@@odd count",
        outputSchema.refine(({ bugs }) => bugs % 2 === 0, "must be even"),
      )
    ).outputError,
  ).toContain("must be even");
});
