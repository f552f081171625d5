// Agents in files: Flotilla's own, and those written for Claude Code, OpenCode and Gemini CLI.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call, openFleet } from "../../support/library.ts";
import { createFile, openTools, readFile, runCommand, searchFiles } from "../../support/tools.ts";
import { gate, never } from "../../support/wait.ts";
import { calling, openWired } from "../../support/wired.ts";

const agentFile = (frontMatter: string, body = "You are THE-CRITIC.") => `---\n${frontMatter}\n---\n${body}\n`;
const critic = (more: string) => agentFile(`name: critic\ndescription: Reviews code.\n${more}`);
const CLAUDE = ".claude/agents/critic.md";
const OPENCODE = ".opencode/agent/critic.md";

const READING = ["read_file", "list_dir", "search_files"];
const WRITING = ["create_file", "edit_file", "move_file", "delete_file"];
const SHELL = ["run_command", "shell_job"];
const WEB = ["fetch_url", "web_search"];
const ALL = [...READING, ...WRITING, ...SHELL, ...WEB];

async function load(path: string, content: string | Buffer, maxDepth = 1) {
  const fleet = await openFleet(
    { main: ["ok"] },
    { files: { [path]: content }, settings: { subagents: { maxDepth } } },
  );
  await (await fleet.session.delegate({ agent: "critic", task: "go" })).result;
  const tools = fleet.model.requests[0]?.tools.filter((tool) => tool !== "send_message" && tool !== "ask_user");
  const warnings = fleet.events.flatMap((event) => (event.type === "warning" ? event.text : [])).join("\n");
  return { ...fleet, tools, warnings };
}

describe("a restriction on tools holds", () => {
  const example =
    "description: Use when: asked. Examples:\n<example>\nContext: a review\nuser: look\nassistant: on it\n</example>";
  test.each([
    ["a comma string", critic("tools: Read, Grep"), ["read_file", "search_files"]],
    ["words", critic("tools: read ls"), ["read_file", "list_dir"]],
    ["a quoted string", critic('tools: "Read, Bash"'), ["read_file", ...SHELL]],
    ["a flow list over lines", critic("tools: [\n  'Read',\n  \"WebFetch\" # why\n]"), ["read_file", "fetch_url"]],
    ["a block list", critic("tools:\n  - read_many_files\n  - replace"), ["read_file", "edit_file"]],
    ["a block list at the margin", critic("tools:\n- Read\n- Write"), ["read_file", "create_file"]],
    ["a folded string", critic("tools: >-\n  Read,\n  Grep"), ["read_file", "search_files"]],
    ["an empty list", critic("tools: []"), []],
    ["only unknown tools", critic("tools: mcp__x__y, Teleport"), []],
    ["a wildcard", critic("tools: ['*']"), ALL],
    ["no list", critic(""), ALL],
    ["a special tool", critic("tools: [read_file, write_section]"), ["read_file", "write_section"]],
    ["capitals and a space", critic("Tools : Read"), ["read_file"]],
    ["another spelling of the key", critic("allowed-tools:\n  - read"), ["read_file"]],
    ["a stray indent", critic("  tools: Read"), ["read_file"]],
    ["an indented front matter", agentFile("  name: critic\n  tools: Read"), ["read_file"]],
    ["the key twice", critic("tools: Read, Bash\ntools: Read, Write"), ["read_file"]],
    ["after examples that are not YAML", agentFile(`name: critic\n${example}\ntools: Read`), ["read_file"]],
    ["CRLF and a BOM", `\ufeff${critic("tools: Read").replaceAll("\n", "\r\n")}`, ["read_file"]],
    ["disallowedTools", critic("disallowedTools: Write, Bash"), [...READING, ...WEB]],
    ["disallowedTools before tools", critic("disallowedTools: Bash\ntools: Read, Bash"), ["read_file"]],
    ["all with exceptions", critic("tools: All tools except Bash, Write"), [...READING, ...WEB]],
    ["a remark with all in it", critic("tools: Read, Grep (all read only)"), ["read_file", "search_files"]],
    ["a key of two words", critic("Allowed tools: Read"), ["read_file"]],
    ["denials in a map", critic("disallowedTools:\n  Bash: true\n  Write: true"), [...READING, ...WEB]],
    ["denials in backticks, misspelt", critic("disallowed tools: `Bsh`, `Wirte`"), [...READING, ...WEB]],
    ["lists of permissions", critic("permissions: { allow: [Read], deny: [Bash, Write] }"), [...READING, ...WEB]],
    ["permissions with a stray indent", critic(" permission:\n   bash: deny\n   edit: deny"), [...READING, ...WEB]],
    ["a map of switches", critic("tools:\n  write: false\n  bash: False"), [...READING, ...WEB]],
    ["a flow map", critic("tools: { write: false, edit: true }"), [...READING, "edit_file", ...SHELL, ...WEB]],
    ["a map with tabs and a bare star", critic("tools:\n\t*: false\n\tread: true"), ["read_file"]],
    ["permissions", critic("permission:\n  edit: deny\n  webfetch: deny"), [...READING, ...SHELL, "web_search"]],
  ])("as %s", async (_, content, tools) => {
    expect((await load(CLAUDE, content)).tools).toEqual(tools);
  });

  test("on delegating, which a list has to name", async () => {
    expect((await load(CLAUDE, critic("tools: Read"), 2)).tools).not.toContain("delegate_task");
    expect((await load(CLAUDE, critic("tools: Read, Task"), 2)).tools).toContain("delegate_task");
    expect((await load(OPENCODE, critic("tools:\n  task: false"), 2)).tools).not.toContain("delegate_task");
  });

  test.each([
    critic("tools: Read, Bash(echo ok:*), Bash(true)"),
    critic('permission:\n  bash:\n    "*": deny\n    "echo ok*": allow'),
  ])("on commands, part by part, whatever the mode: %#", async (content) => {
    const { subAgent } = await openTools({ files: { [CLAUDE]: content }, permissions: { mode: "all" } });
    const { use } = subAgent({ agent: "critic" });
    expect((await use(runCommand("echo ok then"))).ok).toBe(true);
    for (const command of ["ls", "echo ok; touch x", "echo ok $(touch x)", "echo ok > x"])
      expect((await use(runCommand(command))).text, command).toMatch(/critic denies.*It allows: echo ok\*/);
  });

  test("but its allow grants nothing, and its ask asks", async () => {
    const files = { [OPENCODE]: critic("permissionMode: bypassPermissions\npermission:\n  bash: allow\n  edit: ask") };
    const { verdictOn } = (await openTools({ files, answer: "no" })).subAgent({ agent: "critic" });
    expect([await verdictOn(runCommand("touch x")), await verdictOn(createFile("y"))]).toEqual(["asks", "asks"]);
  });

  test("on paths, in searches too", async () => {
    const files = {
      [OPENCODE]: critic('permission:\n  read:\n    "*.env": deny'),
      "a.env": "hunter2",
      "b.txt": "hunter3",
    };
    const { use } = (await openTools({ files })).subAgent({ agent: "critic" });
    expect((await use(readFile("a.env"))).ok).toBe(false);
    expect((await use(searchFiles({ pattern: "hunter" }))).text).toBe("b.txt:1:hunter3");
  });

  test("on paths written as in .gitignore", async () => {
    const files = {
      [CLAUDE]: critic("disallowedTools: Read(.env), Edit(/docs/**), Write(**/*.lock)"),
      "sub/.env": "x",
    };
    const { verdictOn } = (await openTools({ files })).subAgent({ agent: "critic" });
    for (const each of [readFile("sub/.env"), createFile("docs/x.md"), createFile("a.lock")])
      expect(await verdictOn(each)).toBe("is denied");
    expect(await verdictOn(createFile("src/docs/x.md"))).not.toBe("is denied");
  });

  test.each([" permissionMode: plan", "toolz: Read"])("with %s it is read-only", async (line) => {
    const { subAgent } = await openTools({ files: { [CLAUDE]: critic(line) } });
    expect(await subAgent({ agent: "critic" }).verdictOn(createFile("y"))).toBe("is denied");
  });

  test("for the agents below it", async () => {
    const { session, heard, from } = await openFleet(
      {
        lead: [
          call("delegate_task", { task: "@@kid go", background: false }),
          call("delegate_task", { task: "go", agent: "developer" }),
          "done",
        ],
        kid: [runCommand("ls"), "done"],
      },
      {
        files: { [CLAUDE]: critic("tools: Bash(true), Agent(general-purpose, explore)") },
        settings: { subagents: { maxDepth: 2 } },
      },
    );
    await (await session.delegate({ agent: "critic", task: "@@lead go" })).result;
    expect(from("kid")[0]?.tools).not.toContain("read_file");
    expect(heard("kid")).toContain("critic denies run_command ls");
    expect(heard("lead")).toContain("critic denies delegate_task developer");
  });
});

test.each([
  ["haiku", "tiny", /^$/],
  ["Opus", "big", /No large model is configured/],
  ["inherit", "big", /^$/],
  ["local/other", "other", /^$/],
  ["claude-sonnet-4-5", "big", /anthropic\/claude-sonnet-4-5 is not configured/],
  ["wizard", "big", /wizard is neither a size/],
])("the model %s is %s, and the prompt is the file's", async (model, used, warning) => {
  const { finish, server, eventsOf } = await openWired({
    files: { [CLAUDE]: critic(`model: ${model}`) },
    settings: { models: { small: ["local/tiny"] } },
    scripts: { w: [{ text: "done" }] },
  });
  await finish("w", { agent: "critic" });
  expect(server.requests[0]).toMatchObject({ model: used, system: expect.stringMatching(/^You are THE-CRITIC\./) });
  expect(String(eventsOf("warning").map(({ text }) => text))).toMatch(warning);
});

test.each(['maxSteps: "2"', "maxTurns: 2", "max_turns: 2 # few", "steps: 2"])("%s limits its steps", async (line) => {
  const { session } = await openFleet({ main: [call("list_dir")] }, { files: { [CLAUDE]: critic(line) } });
  expect((await (await session.delegate({ agent: "critic", task: "go" })).result).reason).toContain("limit of 2 steps");
});

test("what is unknown is named in a warning", async () => {
  const { warnings, tools } = await load(CLAUDE, critic("vibe: calm\ncolor: red\ntools: Read, Teleport"));
  expect(warnings).toMatch(/critic\.md is loaded, but unknown fields are ignored: vibe; unknown tools .*Teleport\.$/);
  expect(tools).toEqual(["read_file"]);
});

test("every folder is read, the nearest name wins, and /agents lists all with what went wrong", async () => {
  const named = (name: string, more = "") => agentFile(`name: ${name}\ndescription: "From: \\"${name}\\"."\n${more}`);
  const { session, events } = await openFleet(
    {},
    {
      files: {
        "../.git/HEAD": "",
        "../.claude/agents/above.md": named("above"),
        ".flotilla/agents/a.md": named("Trend Researcher"),
        ".claude/agents/team/deep.agent.md": agentFile("", "# Digs deep"),
        ".claude/agents/twin.md": agentFile("name: trend-researcher\ndescription: The loser."),
        ".claude/agents/architect.md": named("architect"),
        ".claude/agents/README.md": "Not an agent.",
        ".opencode/agents/quiet.md": agentFile("hidden: true"),
        ".opencode/agent/boss.md": agentFile("mode: primary"),
        ".gemini/agents/gem.md": agentFile("description: >-\n  Two\n  lines"),
        "../home/.flotilla/agents/mine.md": named("mine"),
        "../home/.claude/agents/theirs.md": named("theirs"),
        ".claude/agents/plain.md": "Just words.",
        ".claude/agents/open.md": "---\nname: open\n",
        ".claude/agents/wide.md": Buffer.from(named("wide"), "utf16le"),
        ".claude/agents/huge.md": named("huge", "x".repeat(300_000)),
        ".opencode/agent/muddle.md": agentFile("permission:\n  bash: deny\n edit: [deny"),
      },
    },
  );
  const listing = await session.command("/agents");
  for (const line of [
    /above +From: "above"\./,
    /trend-researcher +From/,
    /deep +Digs deep/,
    /architect-custom +From/,
    /quiet +\(hidden\)/,
    /boss +\(primary\)/,
    /gem +Two lines/,
    /mine +From/,
    /theirs +From/,
    /twin\.md is not used: .*a\.md has the same name/,
    /plain\.md is not loaded: it has no front matter/,
    /open\.md is not loaded: its front matter is not closed/,
    /wide\.md is not loaded: it is not UTF-8/,
    /huge\.md is not loaded: .*256 KB/,
    /muddle\.md is not loaded: permission is not a map/,
  ])
    expect(listing).toMatch(line);
  expect(listing).not.toMatch(/README|The loser/);
  expect(events.filter(({ text }) => text.includes("is not loaded"))).toHaveLength(5);
  await expect(session.delegate({ agent: "plain", task: "go" })).rejects.toThrow("has no front matter");
});

test("an edit takes effect at the next delegation, and not on an agent at work, even after a restart", async () => {
  const hold = gate();
  let first = () => hold.before("")().then(never);
  const fleet = await openFleet(
    { old: () => first(), fresh: ["done"] },
    { files: { [CLAUDE]: critic("tools: Read") } },
  );
  const { session, write, from, cwd, open } = fleet;
  await session.delegate({ agent: "critic", task: "@@old go" });
  await hold.reached;
  write(CLAUDE, critic("tools: Grep"));
  await (await session.delegate({ agent: "critic", task: "@@fresh go" })).result;
  await session.close();

  rmSync(join(cwd, CLAUDE));
  first = async () => "done";
  const { agents } = await (await open({ resume: session.id })).settle();
  expect(agents.map(({ status }) => status)).toEqual(["completed", "completed"]);
  expect([from("old").at(-1)?.tools[0], from("fresh")[0]?.tools[0]]).toEqual(["read_file", "search_files"]);
});

test("with 200 installed the prompt stays bounded, and each can be found and used", async () => {
  const entry = (index: number) => [
    `.claude/agents/kind${index}.md`,
    agentFile(`description: Knows topic${index}x. ${"And much more. ".repeat(50)}`, `You are number ${index}.`),
  ];
  const main = [
    calling(["list_agents", {}], ["list_agents", { kinds: "topic99x" }]),
    calling(["delegate_task", { agent: "kind99", task: "@@w go", background: false }]),
    { text: "ok" },
  ];
  const { session, server } = await openWired({
    files: Object.fromEntries(Array.from({ length: 200 }, (_, index) => entry(index))),
    scripts: { main, w: [{ text: "done" }] },
  });
  await session.send("go");
  const [first, second, child] = server.requests;
  expect(first.bytes).toBeLessThan(14_000);
  for (let index = 0; index < 200; index++) expect(first.system + second.latest).toMatch(new RegExp(`kind${index}\\b`));
  expect(second.latest).toContain("- kind99: Knows topic99x.");
  expect(child.system).toContain("You are number 99.");
});

test("every agent can be called by the name that it was given", async () => {
  const names = {
    ".claude/agents/a.md": "C# Expert",
    ".claude/agents/b.md": "C++ Expert",
    ".claude/agents/changelog.md": "log-4.8",
  };
  const files = Object.fromEntries(
    Object.entries(names).map(([path, name]) => [path, agentFile(`name: ${name}`, `I am ${name}.`)]),
  );
  files[".opencode/agent/team/review.md"] = agentFile("mode: subagent", "I am team/review.");
  const { finish, server } = await openWired({ files, scripts: { w: [{ text: "ok" }] } });
  for (const agent of [...Object.values(names), "team/review"]) {
    await finish("w", { agent });
    expect(server.requests.at(-1)?.system).toContain(`I am ${agent}.`);
  }
});
