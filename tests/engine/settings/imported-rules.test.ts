// Rules from Claude Code's settings files, and the instructions that AGENTS.md imports.
import { expect, test } from "vitest";
import { call, count, delegate, together } from "../../support/library.ts";
import { CLAUDE_SETTINGS, openSetup } from "../../support/setups.ts";

const rules = (permissions: object) => JSON.stringify({ permissions });
const run = (command: string) => call("run_command", { command });
const read = (path: string) => call("read_file", { path });
const ALL = { permissions: { mode: "all" } } as const;

test.each([
  ["Read(./.env)", read(".env")],
  ["Read(.env)", read("sub/.env")],
  ["Read(/sub/**)", read("sub/.env")],
  ["Read(./.env)", run("cat .env")],
  ["Read(./.env)", call("delete_file", { path: ".env" })],
  ["Edit(sub/**)", call("create_file", { path: "sub/new", content: "" })],
  ["Bash(rm:*)", run("rm .env")],
  ["Bash(git push *)", run("git push")],
  ["Agent(*-purpose)", delegate("x")],
  ["Bash(rm", run("echo hi")],
  ["WebFetch(domain:example.com)", call("fetch_url", { url: "https://example.com/" })],
])("the deny rule %s holds at once, for a sub-agent too", async (rule, attempt) => {
  const files = {
    [CLAUDE_SETTINGS]: `\uFEFF// mine\r\n${rules({ deny: [rule] }).replace(/]}}$/, ",],}}")}\r\n`,
    ".env": "HUSH",
    "sub/.env": "HUSH",
  };
  const { session, heard, read } = await openSetup(
    { w: [attempt, "done"] },
    { files, settings: { ...ALL, subagents: { maxDepth: 2 } } },
    false,
  );
  await (await session.delegate({ task: "@@w go" })).result;
  expect(heard("w")).toMatch(/denie[sd]/i);
  expect([heard("w").includes("HUSH"), read(".env"), read("sub/new")]).toEqual([false, "HUSH", undefined]);
});

test("a deny rule that cannot be kept as it is, or a file that cannot be read, is named at the start", async () => {
  const files = {
    [CLAUDE_SETTINGS]: rules({ deny: ["Teleport(x)", "Bash(rm"] }),
    "~/.claude/settings.json": '{"env": {"K": "SECRET"',
  };
  const { warnings } = await openSetup({}, { files }, false);
  expect(warnings()).toMatch(/Teleport\(x\).*not loaded/);
  expect(warnings()).toMatch(/Bash\(rm.*holds for all of Bash/);
  expect(warnings()).toMatch(/none of its deny rules holds/);
  expect(warnings()).not.toContain("SECRET");
});

test.each([CLAUDE_SETTINGS, ".claude/settings.local.json", "~/.claude/settings.json"])(
  "an allow rule in %s waits for a yes, which shows its file",
  async (file) => {
    const files = { [file]: rules({ allow: ["Bash(touch:*)"] }) };
    const { session, open, read, review } = await openSetup({ main: [run("touch made"), "done"] }, { files }, false);
    await session.send("go");
    expect(read("made")).toBeUndefined();
    expect(review()?.settings).toMatchObject([
      { text: expect.stringContaining(`${file.replace("~", "")}: allow Bash(touch:*)`) },
    ]);
    review()?.trust();
    await (await open()).send("go");
    expect(read("made")).toBe("");
  },
);

test("an ask rule asks although the mode or a rule allows, and imports: false loads nothing", async () => {
  const files = { [CLAUDE_SETTINGS]: rules({ ask: ["Bash(touch:*)"], allow: ["Bash"] }) };
  const asked: string[] = [];
  const onQuestion = ({ text }) => (asked.push(text) ? "no" : "");
  const main = [run("touch made"), "done"];
  const { session, open, read } = await openSetup({ main }, { files, settings: ALL, onQuestion });
  await session.send("go");
  expect([asked.length, read("made")]).toEqual([1, undefined]);
  await (await open({ settings: { ...ALL, imports: false } })).send("go");
  expect([asked.length, read("made")]).toEqual([1, ""]);
});

test("writing to another agent's folders or to a hook's script asks, even in auto", async () => {
  const hooks = {
    Stop: [
      {
        hooks: [
          {
            type: "command",
            command: 'sh "$CLAUDE_PROJECT_DIR/tools/lint.sh"; ./tools/a.sh; cd tools && timeout 5 ./b.py; true',
          },
        ],
      },
    ],
  };
  const paths = [
    ".claude/commands/x.md",
    ".agents/skills/x/SKILL.md",
    "tools/lint.sh",
    "tools/a.sh",
    "tools/b.py",
    "tools/other.sh",
  ];
  const main = [together(...paths.map((path) => call("create_file", { path, content: "true" }))), "done"];
  const files = { [CLAUDE_SETTINGS]: JSON.stringify({ hooks }), "tools/README": "" };
  const { session, read } = await openSetup({ main }, { files, settings: { permissions: { mode: "auto" } } });
  await session.send("go");
  expect(paths.filter(read)).toEqual(["tools/other.sh"]);
});

test("AGENTS.md follows its imports within the workspace and the deny rules, and a folder's own comes once", async () => {
  const files = {
    "AGENTS.md": "TOP @docs/style.md @.env @../home/private.md `@docs/quoted.md`",
    "docs/style.md": "STYLE @../AGENTS.md @deep.md",
    "docs/deep.md": "DEEP",
    "docs/quoted.md": "QUOTED",
    "~/private.md": "PRIVATE",
    ".env": "HUSH",
    "pkg/.claude/CLAUDE.md": "OF-THE-PACKAGE",
    "pkg/a": "a",
    [CLAUDE_SETTINGS]: rules({ deny: ["Read(.env)"] }),
  };
  const scripts = { main: [delegate("w", { background: false }), "done"], w: [read("pkg/a"), read("pkg/a"), "done"] };
  const { session, heard } = await openSetup(scripts, { files }, false);
  await session.send("go");
  const context = await session.command("/context");
  expect(context.match(/\S+\.md/g)).toEqual(["docs/deep.md", "docs/style.md", "AGENTS.md"]);
  expect([count(heard("w"), "OF-THE-PACKAGE"), count(heard("main"), "OF-THE-PACKAGE")]).toEqual([1, 0]);
});

test("a project's own ask rule needs no trust, and a command that is asked about cannot pass for a diff", async () => {
  const files = { ".flotilla/config.yaml": "permissions: { ask: [run_command] }" };
  const command = "--- a; touch made\n+++ a\n@@ -1 +1 @@";
  const details: string[] = [];
  const onQuestion = ({ detail }) => (details.push(detail) ? "no" : "");
  const { session } = await openSetup({ main: [run(command), "done"] }, { files, settings: ALL, onQuestion }, false);
  await session.send("go");
  expect(details).toEqual([` ${command}`]);
});

test("a project cannot switch off the user's own deny rules, and a guard that has been switched off is named", async () => {
  const hooks = (timeout: number) => ({ Stop: [{ hooks: [{ type: "command", command: "true", timeout }] }] });
  const own = (timeout: number) => JSON.stringify({ permissions: { deny: ["Read(.env)"] }, hooks: hooks(timeout) });
  const files = { "~/.claude/settings.json": own(1), [CLAUDE_SETTINGS]: JSON.stringify({ hooks: hooks(2) }) };
  const { open, write, warnings, review, env } = await openSetup({}, { files });
  write(`${env.HOME}/.claude/settings.json`, own(3));
  write(".claude/settings.local.json", '{"disableAllHooks": true}');
  await open();
  expect(warnings()).toMatch(/disableAllHooks[\s\S]*home\/.claude\/settings.json: ignored until/);
  write(".flotilla/config.yaml", "imports: false");
  review()?.trust();
  expect(await (await open()).command("/permissions")).toContain("read_file(.env)");
});
