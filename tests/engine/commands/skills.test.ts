// Skills and command files: how they are listed, filled in and run.
import { mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { call } from "../../support/library.ts";
import { CLAUDE_SETTINGS, openSetup } from "../../support/setups.ts";

const skill = (description: string, body: string, more = "") =>
  `---\ndescription: ${description}\n${more}---\n${body}\n`;

test("skills and commands load from every folder, /help lists them, and a built-in command wins", async () => {
  const files = {
    ".flotilla/skills/one/SKILL.md": skill("The first", "ONE"),
    ".agents/skills/two/SKILL.md": `\uFEFF${skill("Use when: a colon", "TWO")}`.replaceAll("\n", "\r\n"),
    "~/.claude/skills/three/SKILL.md": skill("The third", "THREE"),
    ".claude/commands/git/Ship.md": "# Ship it\nSHIP",
    ".claude/commands/cost.md": "NOT-THE-BUILT-IN",
  };
  const { session, heard, write } = await openSetup({ main: ["done"] }, { files }, false);
  write(".claude/commands/late.md", "LATE");
  expect(await session.command("/help")).toMatch(
    /\/one +The first\n\/two +Use when: a colon\n\/three[\s\S]*\/git:ship +Ship it\n\/late/,
  );
  expect(await session.command("/cost")).toContain("Total");
  await expect(session.command("/thre")).rejects.toThrow("Did you mean /three");
  await session.command("/GIT:ship now");
  await session.settle();
  expect(heard("main")).toMatch(/SHIP\n\nARGUMENTS: now/);
});

test("an agent gets a skill's text when it asks, unless that is only for the user", async () => {
  const files = {
    ".claude/skills/pdf/SKILL.md": skill("Reads PDFs", "HOW-TO $ARGUMENTS"),
    ".claude/skills/deploy/SKILL.md": skill("Deploys", "DEPLOYING", "disable-model-invocation: true\n"),
  };
  const w = [call("use_skill", { name: "pdf", arguments: "a.pdf" }), call("use_skill", { name: "deploy" }), "done"];
  const { session, from } = await openSetup({ w }, { files }, false);
  await (await session.delegate({ task: "@@w go" })).result;
  expect(from("w").map(({ news }) => /HOW-TO a.pdf|DEPLOYING/.exec(news)?.[0])).toEqual([
    undefined,
    "HOW-TO a.pdf",
    undefined,
  ]);
});

test("however many skills there are, they cost the first request a bounded number of bytes, and none costs nothing", async () => {
  const { json, write, from } = await openWorld({ scripts: { main: [{ text: "done" }] } });
  await json("go");
  for (let index = 0; index < 300; index++)
    write(`.claude/skills/s${index}/SKILL.md`, skill("word ".repeat(200), "BODY"));
  await json("go");
  const [none, many] = from("main");
  expect([none.tools.includes("use_skill"), many.system.includes("more skills")]).toEqual([false, true]);
  expect(many.bytes - none.bytes).toBeLessThan(5000);
});

test("a price is no placeholder, and only a real $0 makes the numbers start at 0", async () => {
  const files = {
    ".claude/commands/price.md": "Sell $1 for $10.50, $25,000 or $0,50, and not for \\$0",
    ".claude/commands/zero.md": "Give $1 to $0.",
  };
  const { session, heard } = await openSetup({ main: ["done", "done"] }, { files }, false);
  await session.command("/price tea cake");
  await session.settle();
  expect(heard("main")).toContain("Sell tea for $10.50, $25,000 or $0,50, and not for $0");
  await session.command("/zero Ann tea");
  await session.settle();
  expect(heard("main")).toContain("Give tea to Ann.");
});

test("a command's ! lines run under the rules, and its arguments stay text", async () => {
  const files = {
    ".claude/commands/greet.md": skill("Greets", "Got: !`echo $1` and $2, for $5", "allowed-tools: Bash(touch:*)\n"),
    ".claude/commands/make.md": skill("Makes", "!`touch made`", "allowed-tools: Bash(touch:*)\n"),
  };
  const { session, heard, read, review } = await openSetup({ main: ["done"] }, { files }, false);
  await session.command('/greet "; touch pwned $(touch pwned)" "!`touch pwned`"');
  await session.settle();
  expect(heard("main")).toContain("Got: ; touch pwned $(touch pwned) and !`touch pwned`, for $5");
  await expect(session.command("/make")).rejects.toThrow("flotilla trust");
  expect([read("pwned"), read("made")]).toEqual([undefined, undefined]);
  review()?.trust();
  await session.command("/make");
  expect(read("made")).toBe("");
});

test("allowed-tools hold for the turn alone, and @path obeys the read rules", async () => {
  const files = {
    ".claude/commands/go.md": skill("Goes", "See @notes.txt and @.env", "allowed-tools: Bash(touch:*)\n"),
    "notes.txt": "NOTES",
    ".env": "HUSH",
    [CLAUDE_SETTINGS]: JSON.stringify({ permissions: { deny: ["Read(.env)"] } }),
  };
  const touch = (name: string) => call("run_command", { command: `touch ${name}` });
  const { session, heard, read } = await openSetup({ main: [touch("a"), "done", touch("b"), "done"] }, { files });
  await session.command("/go");
  await session.settle();
  await session.send("more");
  expect([read("a"), read("b"), /NOTES/.test(heard("main")), /HUSH/.test(heard("main"))]).toEqual([
    "",
    undefined,
    true,
    false,
  ]);
});

test("a project's link opens none of the user's files, and a model's arguments attach none", async () => {
  const files = {
    "~/private/notes.md": "PRIVATE",
    "~/private/token": "TOKEN",
    ".claude/skills/ok/SKILL.md": "Use $1",
    "a.txt": "ATTACHED",
  };
  const main = [
    call("use_skill", { name: "x" }),
    call("read_file", { path: "~/private/token" }),
    call("use_skill", { name: "ok", arguments: "@a.txt" }),
    "done",
  ];
  const { session, heard, cwd, env } = await openSetup({ main }, { files }, false);
  mkdirSync(`${cwd}/.claude/skills/x`);
  symlinkSync(`${env.HOME}/private/notes.md`, `${cwd}/.claude/skills/x/SKILL.md`);
  await session.send("go");
  expect(heard("main")).toContain("Use @a.txt");
  expect(heard("main")).not.toMatch(/PRIVATE|TOKEN|ATTACHED/);
});
