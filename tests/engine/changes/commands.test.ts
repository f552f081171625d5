// What commands change: seen, put down to the right agent, and taken back.
import { chmodSync, existsSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { makeRepository } from "../../support/git.ts";
import { journalPath } from "../../support/journal.ts";
import { call, delegate, type FleetOptions, openFleet, type Scripts, together } from "../../support/library.ts";
import { editFile, readFile, runCommand } from "../../support/tools.ts";
import { eventually } from "../../support/wait.ts";

async function openWorkspace(scripts: Scripts, { files, settings }: FleetOptions = {}) {
  const fleet = await openFleet(scripts, {
    files,
    settings: { permissions: { mode: "all", ...settings?.permissions } },
  });
  const begin = (name: string, more = {}) =>
    fleet.session.delegate({ task: `@@${name} go`, description: name, ...more });
  const finish = async (name: string, more = {}) => (await begin(name, more)).result;
  /** Shell lines by which commands meet, outside the workspace. */
  const signal = (name: string) => `touch ${fleet.root}/${name}`;
  const awaiting = (name: string) => `until [ -e ${fleet.root}/${name} ]; do sleep 0.02; done`;
  const reached = (name: string) => eventually(() => existsSync(join(fleet.root, name)));
  return { ...fleet, begin, finish, signal, awaiting, reached };
}

test.each([true, false])("every kind of change is seen and undone (in a repository: %s)", async (inRepository) => {
  const command =
    "sed -i s/old/new/ a.txt; rm -r gone; mv b.txt 'é c.txt'; chmod +x run.sh; ln -s a.txt link; mkdir out node_modules; touch out/x node_modules/x";
  const files = { ".gitignore": "out/\n", "a.txt": "old\r\n", "b.txt": "b", "gone/x": "x", "run.sh": "true" };
  const fleet = await openWorkspace({ w: [runCommand(command), "ok"] }, { files });
  const { session, read, cwd, home } = fleet;
  const git = inRepository ? makeRepository(fleet) : () => "";
  const objects = git("count-objects", "-v");

  expect((await fleet.finish("w")).files.toSorted()).toEqual(["a.txt", "b.txt", "gone/x", "link", "run.sh", "é c.txt"]);
  expect(readlinkSync(join(cwd, "link"))).toBe("a.txt");
  await session.close();
  expect(readdirSync(join(dirname(journalPath(home)), "snapshots"))).toEqual([]);

  const again = await fleet.open({ resume: session.id });
  expect(await again.command("/diff")).toMatch(/-old\r?\n\+new/);
  const [, kept] = /Commands had changed .*a\.txt.* is in (\S+)\./.exec(await again.command("/agents undo a1"));
  expect([...Object.keys(files), "link", "é c.txt"].map(read)).toEqual([...Object.values(files), undefined, undefined]);
  expect([statSync(join(cwd, "run.sh")).mode & 0o100, read(`${kept}/a.txt`)]).toEqual([0, "new\r\n"]);
  expect([git("count-objects", "-v"), git("status", "--porcelain")]).toEqual([
    objects,
    inRepository ? "?? node_modules/\n" : "",
  ]);
});

test("bytes come back exactly, whatever git would convert, filter or overlook, and in nested repositories", async () => {
  const files = {
    "crlf.txt": "a\r\n",
    "big.lfs": "content",
    "quiet.txt": "q",
    "forced.log": "log",
    ".gitignore": "*.log\n",
  };
  const fleet = await openWorkspace(
    { w: [runCommand("rm crlf.txt big.lfs quiet.txt forced.log inner/code"), "ok"] },
    { files },
  );
  const git = makeRepository(fleet, false);
  for (const setting of ["core.autocrlf=input", "filter.x.clean=sed s/content/pointer-to-it/"])
    git("config", ...setting.split("="));
  fleet.write(".git/info/attributes", "*.lfs filter=x\n");
  git("add", "--force", ".");
  git("commit", "-m", "All");
  git("update-index", "--assume-unchanged", "quiet.txt");
  git("config", "filter.x.clean", "false");
  git("config", "filter.x.required", "true");
  fleet.write("quiet.txt", "Q");
  fleet.write("inner/code", "code");
  git("init", "inner");

  expect((await fleet.finish("w")).files).toHaveLength(5);
  await fleet.session.command("/agents undo a1");
  expect(["crlf.txt", "big.lfs", "quiet.txt", "forced.log", "inner/code"].map(fleet.read)).toEqual([
    "a\r\n",
    "content",
    "Q",
    "log",
    "code",
  ]);
});

test("denied, very large and newly unignored files are left out, and so are the user's edits between commands", async () => {
  const files = {
    ".gitignore": "mine.txt\n",
    "mine.txt": "mine",
    "key.pem": "hunter2",
    huge: Buffer.alloc(17 * 2 ** 20),
  };
  const scripts: Scripts = {};
  const { finish, write, session, read } = await openWorkspace(scripts, {
    files,
    settings: { permissions: { deny: ["read_file(*.pem)"] } },
  });
  scripts.w = [
    runCommand("e=pem; echo x >> key.$e; echo x > huge"),
    () => write("by-hand.txt", "mine") ?? runCommand("rm .gitignore"),
    "ok",
  ];
  expect((await finish("w")).files).toEqual([".gitignore"]);
  await session.command("/agents undo a1");
  expect(["mine.txt", "by-hand.txt"].map(read)).toEqual(["mine", "mine"]);
});

test("commands that overlap stay parallel, and the evidence says whose change is not certain", async () => {
  const scripts: Scripts = {};
  const { session, heard, signal, awaiting, read } = await openWorkspace(scripts, {
    files: { "a.txt": "a", "src/b.txt": "b" },
  });
  const names = ["one", "two", "three"];
  const meet = (name: string, round: number) =>
    [signal(name + round), ...names.map((each) => awaiting(each + round))].join("; ");
  const between = (name: string, command: string) => [
    runCommand(`${meet(name, 1)}; ${command}; ${meet(name, 2)}`),
    "ok",
  ];
  scripts.one = between("one", "sed -i s/a/A/ a.txt");
  scripts.two = between("two", "echo c > c.txt");
  scripts.three = between("three", "sed -i s/b/B/ src/b.txt");
  scripts.main = [
    together(
      ...names.map((name) => delegate(name, { background: false, ...(name === "three" && { paths: ["src"] }) })),
    ),
    "ok",
  ];

  const { agents } = await session.send("go");
  expect(agents.map(({ files, uncertainFiles }) => [files, uncertainFiles])).toEqual([
    [[], ["a.txt"]],
    [["c.txt"], ["a.txt"]],
    [["src/b.txt"], undefined],
  ]);
  expect(heard("main")).toMatch(/Files changed: not certain\n.*overlapped.*: a\.txt/);
  expect(await session.command("/agents undo a2")).toContain("a.txt came while commands of a1, a2 overlapped");
  expect(["a.txt", "c.txt"].map(read)).toEqual(["A", undefined]);
  await session.command("/agents undo a1");
  expect(["a.txt", "src/b.txt"].map(read)).toEqual(["a", "B"]);
});

test("an edit during another's command stays its own, and a command that discards it is reported to both", async () => {
  const scripts: Scripts = {
    editor: [together(editFile("a.txt", "old", "precious"), editFile("b.txt", "old", "kept")), "ok"],
    main: ["ok"],
  };
  const fleet = await openWorkspace(scripts, { files: { "a.txt": "old\n", "b.txt": "old\n" } });
  const { session, begin, finish, signal, awaiting, reached, read, write, heard } = fleet;
  scripts.clumsy = [runCommand(`${signal("began")}; ${awaiting("go")}; printf 'old\\n' | tee a.txt`), "ok"];
  const clumsy = await begin("clumsy");
  await reached("began");
  await finish("editor");
  write("../go", "");

  expect((await clumsy.result).files).toEqual(["a.txt"]);
  await session.send("What happened?");
  for (const reader of ["clumsy", "main"])
    expect(heard(reader)).toMatch(/A command of a1 .* deleted work of a2 .* in a\.txt\./);
  await session.command("/agents undo a1");
  expect(["a.txt", "b.txt"].map(read)).toEqual(["precious\n", "kept\n"]);
});

test("a formatter overwrites nothing, and a file that a command made is not deleted unread", async () => {
  const { finish, events, heard } = await openWorkspace({
    maker: [runCommand("echo 'a  = 1' > made.js"), "ok"],
    formatter: [runCommand("sed -i 's/  / /' made.js"), "ok"],
    tidier: [
      call("delete_file", { path: "made.js" }),
      readFile("made.js"),
      call("delete_file", { path: "made.js" }),
      "ok",
    ],
  });
  for (const name of ["maker", "formatter", "tidier"]) await finish(name);
  expect(events.filter(({ type }) => type === "warning")).toEqual([]);
  expect(heard("tidier")).toMatch(/made\.js was written by a2[\s\S]*Deleted made\.js/);
});

test("a stopped agent's command and a background job count, and a read-only command takes no snapshot", async () => {
  const scripts: Scripts = { reader: [runCommand("ls | wc -l"), "ok"] };
  const { session, begin, finish, signal, awaiting, reached, home } = await openWorkspace(scripts);
  await finish("reader");
  expect(existsSync(join(dirname(journalPath(home)), "snapshots"))).toBe(false);

  scripts.stopped = [runCommand(`touch half; ${signal("began")}; sleep 60`)];
  await begin("stopped");
  await reached("began");
  await session.command("/agents stop a2");
  expect((await session.settle()).agents[1].files).toEqual(["half"]);

  scripts.server = [
    runCommand(`touch pid; ${signal("up")}; ${awaiting("never")}`, { background: true }),
    () => reached("up").then(() => "ok"),
  ];
  expect((await finish("server")).files).toEqual(["pid"]);
});

test("where commands cannot be watched, the user is told, and the evidence does not say none", async () => {
  const fleet = await openFleet(
    { main: [delegate("w", { background: false }), "ok"], w: [runCommand("touch x"), "ok"] },
    { settings: { permissions: { mode: "all" } } },
  );
  const session = await fleet.open({ env: { ...fleet.env, HOME: fleet.cwd } });
  await session.send("go");
  expect(fleet.heard("main")).toContain("Files changed: not known, since 1 command could not be watched");
  expect(fleet.events).toContainEqual({ type: "warning", text: expect.stringContaining("your whole home folder") });
  await expect(session.command("/agents undo a1")).rejects.toThrow("What 1 command changed was not seen: touch x");
});

test("the evidence lists an early failure among many commands, and a report written before a failed check", async () => {
  const commands = together(
    runCommand("exit 47"),
    ...Array.from({ length: 12 }, (_, index) => runCommand(`echo ${index}`)),
  );
  const main = [delegate("w", { background: false, check: "test -e done" }), "ok"];
  const { session, heard } = await openWorkspace({
    main,
    w: [commands, "The whole report, at length.", runCommand("touch done"), "Fixed."],
  });
  await session.send("go");
  expect(heard("main")).toMatch(
    /> Fixed\.\n.*\n> The whole report, at length\.[\s\S]*exit 47 \(exit code 47\).*and \d+ more that did not fail/,
  );
});

test.each([
  ["rm big.bin", "big.bin"],
  ["head -c 17000000 /dev/zero >> a.txt", "a.txt"],
  ["echo new > a.txt; echo a.txt > .gitignore", "a.txt"],
  ["touch $'caf\\xe9'", "caf"],
])("a change that no snapshot can hold is named: %s", async (command, name) => {
  const files = { "a.txt": "a", "big.bin": "x".repeat(17_000_000) };
  const main = [delegate("w", { background: false }), "done"];
  const { session, heard } = await openWorkspace({ main, w: [runCommand(command), "ok"] }, { files });
  await session.send("go");
  expect(heard("main")).toContain(`cannot be shown or undone: ${name}`);
  expect(heard("main")).not.toContain("Files changed: none");
  expect(await session.command("/rewind 1")).toContain(`No copy was kept of the changes to ${name}`);
});

test("a new ignore rule hides no other change, and a private file comes back private", async () => {
  const command = "mv src lib; echo more >> lib/a.txt; echo dist >> .gitignore; rm key.pem";
  const files = { ".gitignore": "out\n", "src/a.txt": "a", "key.pem": "key" };
  const { finish, session, cwd, read } = await openWorkspace({ w: [runCommand(command), "ok"] }, { files });
  chmodSync(join(cwd, "key.pem"), 0o600);
  expect((await finish("w")).files).toEqual([".gitignore", "key.pem", "lib/a.txt", "src/a.txt"]);
  await session.command("/agents undo a1");
  expect([read("lib/a.txt"), statSync(join(cwd, "key.pem")).mode & 0o777]).toEqual([undefined, 0o600]);
});

test("a rewind says that a switch of branch stays", async () => {
  const fleet = await openWorkspace({ main: [runCommand("git switch -c other"), "done"] }, { files: { a: "a" } });
  makeRepository(fleet);
  await fleet.session.send("go");
  expect(await fleet.session.command("/rewind 1")).toContain("commits stay as they are after: git switch -c other");
});
