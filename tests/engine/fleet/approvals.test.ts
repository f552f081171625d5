import { describe, expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { call, delegate, together } from "../../support/library.ts";
import { createFile, editFile, openTools, readFile, runCommand, type ToolsOptions } from "../../support/tools.ts";
import { eventually, gate, never } from "../../support/wait.ts";

const touch = runCommand("touch made");

describe("an approval", () => {
  test("names the agent, shows the change and offers four choices", async () => {
    const { subAgent, questions, session } = await openTools({
      files: { "a.txt": "old\n" },
      permissions: { mode: "ask" },
      answer: "once",
    });
    await subAgent().use(editFile("a.txt", "old", "new"));
    expect(questions).toMatchObject([
      {
        kind: "approval",
        agent: session.report().agents[0]?.id,
        text: expect.stringContaining("edit_file a.txt"),
        detail: expect.stringContaining("-old\n+new"),
        options: ["once", "session", "always", "no"],
      },
    ]);
  });

  test.each([
    ["once", ["asks", "asks", "asks", "asks"]],
    ["session", ["runs", "runs", "runs", "asks"]],
    ["always", ["runs", "runs", "runs", "runs"]],
  ])("answered %s: the same agent, another, the reopened session and a new one %j", async (first, verdicts) => {
    const driver = await openTools({ answer: () => (driver.questions.length === 1 ? first : "no") });
    await driver.use(touch);
    expect(driver.read("made")).toBe("");
    const found = [await driver.verdictOn(touch), await driver.subAgent().verdictOn(touch)];
    await driver.session.close();
    for (const options of [{ resume: driver.session.id }, {}]) {
      found.push(await (await driver.another(options)).verdictOn(touch));
    }
    expect(found).toEqual(verdicts);
  });

  test("answered always holds for that command in that folder only, and writes nothing there", async () => {
    const driver = await openTools({
      files: { "../other/a.txt": "" },
      answer: () => (driver.questions.length === 1 ? "always" : "no"),
    });
    await driver.use(runCommand("touch -c *.txt"));
    expect(driver.shell("ls -A")).toBe("");
    expect(await driver.verdictOn(runCommand("touch -c other.txt"))).toBe("asks");
    const elsewhere = await driver.another({ cwd: `${driver.root}/other` });
    expect(await elsewhere.verdictOn(runCommand("touch -c *.txt"))).toBe("asks");
  });

  test("to edit for the session opens the workspace, but not .git or what is outside", async () => {
    const { verdictOn } = await openTools({ permissions: { mode: "ask" }, answer: "session" });
    const found = [];
    for (const path of ["a.txt", "src/b.txt", ".git/hook", "../c.txt"]) found.push(await verdictOn(createFile(path)));
    expect(found).toEqual(["asks", "runs", "asks", "asks"]);
  });

  test.each<[string, ToolsOptions["answer"], RegExp]>([
    ["no", "no", /user said no/],
    ["no with a reason", "No, use the Makefile", /said no: use the Makefile/],
    ["free text", "not once, not ever", /said no: not once, not ever/],
    ["nothing", "", /user said no/],
    ["by a handler that throws", () => Promise.reject(new Error("no terminal")), /no terminal/],
  ])("answered %s stops the call, and the model is told", async (_, answer, told) => {
    const { use, read, heard } = await openTools({ answer });
    await use(touch);
    expect(read("made")).toBeUndefined();
    expect(heard("main")).toMatch(told);
  });

  test("that nobody answers in time is a denial", async () => {
    const { use } = await openTools({ answer: never, settings: { questions: { personTimeout: "50ms" } } });
    expect(await use(touch)).toMatchObject({ started: false, text: expect.stringMatching(/in time/) });
  });

  test("given for the session also settles the same request of an agent that is waiting", async () => {
    const driver = await openTools({ answer: () => (driver.questions.length === 2 ? "session" : never()) });
    const results = await Promise.all([driver.subAgent().use(touch), driver.subAgent().use(touch)]);
    expect(results).toMatchObject([{ ok: true }, { ok: true }]);
  });

  test.each([
    ["/permissions all", true],
    ["/code plan", false],
  ])("that is open when the user types %s is settled by the new rules", async (command, started) => {
    const { subAgent, questions, session } = await openTools({ answer: never });
    const result = subAgent().use(touch);
    await eventually(() => questions.length);
    await session.command(command);
    expect(await result).toMatchObject({ started });
  });

  test("to replace a file does not cover what the user wrote there meanwhile", async () => {
    const { use, read, write } = await openTools({
      files: { "a.txt": "old" },
      permissions: { mode: "ask" },
      answer() {
        write("a.txt", "by hand");
        return "once";
      },
    });
    await use(readFile("a.txt"));
    await use(createFile("a.txt"));
    expect(read("a.txt")).toBe("by hand");
  });

  test("cannot be given by a model", async () => {
    const { session, questions, read } = await openTools({
      answer: never,
      scripts: {
        helper: [touch, "done"],
        main: [
          delegate("helper"),
          async () => {
            await eventually(() => questions.length);
            return call("send_message", { to: "a1", text: "once" });
          },
          "told it",
        ],
      },
    });
    const turn = session.send("Go");
    await eventually(() => session.report().text === "told it");
    expect(session.report().agents[0]?.status).toBe("waiting");
    await session.command("/agents stop a1");
    await turn;
    expect(read("made")).toBeUndefined();
  });

  test("is denied headless at any depth, with the reason and the rule that would allow it", async () => {
    const { json, server, read } = await openWorld({
      scripts: {
        boss: [{ calls: [["delegate_task", { task: "@@helper", background: false }]] }, { text: "done" }],
        helper: [{ calls: [["run_command", { command: "touch made" }]] }, { text: "could not" }],
      },
    });
    expect(await json("@@boss")).toMatchObject({ code: 0 });
    expect(server.from("helper")[1]?.latest).toMatch(/Denied.*read-only.*nobody is here.*run_command\(touch made\)/);
    expect(() => read("made")).toThrow("ENOENT");
  });
});

describe("delegating", () => {
  const handOver = (input: object = {}) => delegate("helper", { background: false, ...input });
  const writing = (...paths: string[]) => [together(...paths.map((path) => createFile(path))), "done"];

  test.each([
    ["ask", "src", "src/a.ts", "src/deep/b.ts"],
    ["ask", "src/*.ts", "src/a.ts", "src/b.ts"],
    ["auto", "../outside", "../outside/a", "../outside/b"],
    ["auto", ".git/hooks", ".git/hooks/a", ".git/hooks/b"],
  ] as const)("in %s mode with the scope %s asks once, and the agent does not", async (mode, scope, ...paths) => {
    const { use, read, questions } = await openTools({
      permissions: { mode },
      answer: "once",
      scripts: { helper: writing(...paths) },
    });
    await use(handOver({ paths: [scope] }));
    expect(questions).toMatchObject([{ text: expect.stringContaining("delegate_task") }]);
    expect(questions[0]?.detail).toContain(scope);
    expect(paths.map(read)).toEqual(["new\n", "new\n"]);
  });

  test("with no scope is free in ask mode, and the agent's edits ask", async () => {
    const { use, read, questions } = await openTools({
      permissions: { mode: "ask" },
      answer: "no",
      scripts: { helper: writing("a.txt") },
    });
    await use(handOver());
    expect(questions).toMatchObject([{ text: expect.stringContaining("create_file") }]);
    expect(read("a.txt")).toBeUndefined();
  });

  test.each([
    ["the user says no", "no"],
    ["nobody is there to ask", undefined],
  ])("with a scope that needs approval starts no agent when %s", async (_, answer) => {
    const { use, session } = await openTools({ answer, scripts: { helper: writing("../outside/a") } });
    expect((await use(handOver({ paths: ["../outside"] }))).ok).toBe(false);
    expect(session.report().agents).toEqual([]);
  });

  test.each([
    ["a command", ".", touch, "made"],
    ["a write in .git", ".", createFile(".git/hook"), ".git/hook"],
    ["a write in .git that a wide glob covers", "**/*", createFile(".git/hook"), ".git/hook"],
    ["a write through a symlink that leads out", ".", createFile("out/a"), "../a"],
    ["a write that a rule denies", "locked", createFile("locked/a"), "locked/a"],
  ])("with an approved scope does not gain %s", async (_, scope, attempt, made) => {
    const { use, read, heard } = await openTools({
      links: { out: ".." },
      permissions: { mode: "ask", deny: ["edit_file(locked)"] },
      answer: ({ text }) => (text.includes("delegate_task") ? "once" : "no"),
      scripts: { helper: [attempt, "done"] },
    });
    await use(handOver({ paths: [scope] }));
    expect(heard("helper")).toMatch(/said no|denies|outside your paths/);
    expect(read(made)).toBeUndefined();
  });

  test("with an approved scope gains nothing for the parent, nor for the agent's next task", async () => {
    const { use, verdictOn } = await openTools({
      answer: ({ detail }) => (detail?.includes("../one") ? "once" : "no"),
      scripts: { helper: ["done"] },
    });
    await use(handOver({ paths: ["../one", "../two"] }));
    expect(await verdictOn(createFile("../two/a"))).toBe("asks");
    expect(await verdictOn(handOver({ resume: "a1", paths: ["../two"] }))).toBe("asks");
  });

  test("keeps an approved scope when the user stops and resumes the agent", async () => {
    const pause = gate();
    const { use, read, session, questions } = await openTools({
      answer: "once",
      scripts: { helper: [pause.before(createFile("../outside/a")), "done"] },
    });
    const turn = use(handOver({ paths: ["../outside"] }));
    await pause.reached;
    await session.command("/agents stop a1");
    await turn;
    pause.open();
    await session.command("/agents resume a1");
    await session.settle();
    expect([questions.length, read("../outside/a")]).toEqual([1, "new\n"]);
  });

  test("passes an approved scope on to the agent's own children", async () => {
    const { use, read, questions } = await openTools({
      settings: { subagents: { maxDepth: 2 } },
      permissions: { mode: "ask" },
      answer: "once",
      scripts: {
        helper: [delegate("child", { background: false, paths: ["src/a"] }), "done"],
        child: writing("src/a/b"),
      },
    });
    await use(handOver({ paths: ["src"] }));
    expect([questions.length, read("src/a/b")]).toEqual([1, "new\n"]);
  });

  test("by a read-only agent makes a read-only child", async () => {
    const { use, read, heard } = await openTools({
      settings: { subagents: { maxDepth: 2 } },
      agents: [{ name: "reader", description: "Reads", prompt: "Read.", tools: ["read_file", "delegate_task"] }],
      scripts: { helper: [delegate("child", { background: false, agent: "developer" }), "done"], child: writing("a") },
    });
    await use(handOver({ agent: "reader" }));
    expect(heard("child")).toContain('no tool called "create_file"');
    expect(read("a")).toBeUndefined();
  });

  test.each([
    ["/code plan", /plan mode/i],
    ["/permissions ask", /needs the user's approval/],
  ])("leaves a running grandchild under the live rules, such as %s", async (command, told) => {
    const pause = gate();
    const { use, read, heard, session } = await openTools({
      settings: { subagents: { maxDepth: 2 } },
      scripts: {
        helper: [delegate("child", { background: false }), "done"],
        child: [pause.before(createFile("src/a")), "done"],
      },
    });
    const turn = use(handOver({ paths: ["src"] }));
    await pause.reached;
    await session.command(command);
    pause.open();
    await turn;
    expect(heard("child")).toMatch(told);
    expect(read("src/a")).toBeUndefined();
  });
});
