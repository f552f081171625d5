import { describe, expect, test } from "vitest";
import {
  type Call,
  createFile,
  deleteFile,
  editFile,
  listDir,
  moveFile,
  openTools,
  type Rules,
  readFile,
  runCommand,
  searchFiles,
  type ToolsOptions,
} from "../../support/tools.ts";

const files = {
  "a.txt": "old",
  ".env": "TOKEN=hunter2",
  "app/.env": "TOKEN=hunter2",
  "secrets/key.pem": "hunter2",
  "src/a.ts": "TOKEN",
  ".git/config": "old",
  "../outside/o.txt": "old",
  "../workspace-two/o.txt": "old",
  "../home/notes.txt": "old",
};
const links = { out: "../outside", dangling: "../outside/new.txt", git: ".git", alias: ".env" };
const open = (options: ToolsOptions) => openTools({ files, links, answer: "no", ...options });

describe("permission modes", () => {
  const FREE = ["runs", "runs", "runs"];
  const FREE_IN_AUTO = ["asks", "runs", "runs"];
  const GUARDED = ["asks", "asks", "runs"];

  test.each<[string, string[], Call]>([
    ["reading", FREE, readFile("a.txt")],
    ["listing", FREE, listDir("src")],
    ["searching", FREE, searchFiles({ pattern: "x" })],
    ["reading in .git", FREE, readFile(".git/config")],
    ["creating", FREE_IN_AUTO, createFile("b.txt")],
    ["editing", FREE_IN_AUTO, editFile("a.txt", "old", "new")],
    ["moving", FREE_IN_AUTO, moveFile("a.txt", "b.txt")],
    ["deleting", FREE_IN_AUTO, deleteFile("a.txt")],
    ["writing .gitignore", FREE_IN_AUTO, createFile(".gitignore")],
    ["writing in .github", FREE_IN_AUTO, createFile(".github/ci.yml")],
    ["a read-only command", FREE_IN_AUTO, runCommand("ls")],
    ["any other command", GUARDED, runCommand("touch b.txt")],
    ["reading outside", GUARDED, readFile("../outside/o.txt")],
    ["reading in a neighbour with a like name", GUARDED, readFile("../workspace-two/o.txt")],
    ["reading under ~", GUARDED, readFile("~/notes.txt")],
    ["reading outside through a symlink", GUARDED, readFile("out/o.txt")],
    ["reading beside a symlink's target", GUARDED, readFile("out/../workspace-two/o.txt")],
    ["listing outside", GUARDED, listDir("..")],
    ["searching outside", GUARDED, searchFiles({ pattern: "old", path: "out" })],
    ["writing outside", GUARDED, createFile("../outside/new.txt")],
    ["writing outside through a dangling symlink", GUARDED, createFile("dangling")],
    ["moving a file out", GUARDED, moveFile("a.txt", "out/a.txt")],
    ["moving a file in", GUARDED, moveFile("out/o.txt", "o.txt")],
    ["deleting outside", GUARDED, deleteFile("out/o.txt")],
    ["writing in .git", GUARDED, editFile(".git/config", "old", "new")],
    ["writing in .git through a symlink", GUARDED, createFile("git/hooks/pre-commit")],
    ["writing in a nested .git", GUARDED, createFile("vendor/lib/.git/config")],
    ["moving a file into .git", GUARDED, moveFile("a.txt", ".git/a.txt")],
    ["writing in .flotilla", GUARDED, createFile(".flotilla/notes.md")],
  ])("%s, in ask, auto and all: %j", async (_, verdicts, attempt) => {
    const { session, verdictOn } = await open({});
    const found = [];
    for (const mode of ["ask", "auto", "all"]) {
      await session.command(`/permissions ${mode}`);
      found.push(await verdictOn(attempt));
    }
    expect(found).toEqual(verdicts);
  });

  test("the default is auto", async () => {
    const { verdictOn } = await open({});
    expect([await verdictOn(createFile("b.txt")), await verdictOn(runCommand("touch c"))]).toEqual(["runs", "asks"]);
  });
});

describe("an allow rule", () => {
  test.each<[string, string, string, Call]>([
    ["edit_file(src/**)", "runs", "a new file there", createFile("src/new/b.ts")],
    ["edit_file(src/**)", "asks", "a file elsewhere", createFile("b.ts")],
    ["edit_file(src/**)", "asks", "a move out of there", moveFile("src/a.ts", "a.ts")],
    ["edit_file(**)", "asks", "a write in .git", createFile(".git/hook")],
    ["edit_file(**)", "asks", "a write through a symlink that leads out", createFile("out/new.txt")],
    ["edit_file(.git/hook)", "runs", "that file", createFile(".git/hook")],
    ["read_file(../outside)", "runs", "a search there", searchFiles({ path: "../outside" })],
    ["read_file(../outside)", "asks", "an edit there", editFile("../outside/o.txt", "old", "new")],
    ["read_file(~/notes.txt)", "runs", "that file", readFile("../home/notes.txt")],
  ])("%s in ask mode %s for %s", async (rule, verdict, _, attempt) => {
    const { verdictOn } = await open({ permissions: { mode: "ask", allow: [rule] } });
    expect(await verdictOn(attempt)).toBe(verdict);
  });
});

describe("a deny rule", () => {
  const denying = (...deny: string[]): Rules => ({ mode: "all", allow: ["read_file", "edit_file", ...deny], deny });

  test.each<[string, string, Call]>([
    ["read_file(.env)", "reading it", readFile(".env")],
    ["read_file(.env)", "reading it by a roundabout path", readFile("src/../.env")],
    ["read_file(.env)", "reading it in another folder", readFile("app/.env")],
    ["read_file(.env)", "reading it through a symlink", readFile("alias")],
    ["read_file(.env)", "searching it", searchFiles({ pattern: "TOKEN", path: ".env" })],
    ["read_file(.env)", "moving it", moveFile(".env", "plain.txt")],
    ["read_file(.env)", "editing it, which would tell what it holds", editFile(".env", "hunter", "x")],
    ["read_file(secrets/)", "reading in it", readFile("secrets/key.pem")],
    ["read_file(secrets/**)", "listing it", listDir("secrets")],
    ["read_file(*.pem)", "reading a match", readFile("secrets/key.pem")],
    ["edit_file(a.txt)", "editing it", editFile("a.txt", "old", "new")],
    ["edit_file(a.txt)", "deleting it", deleteFile("a.txt")],
    ["edit_file(src/**)", "moving a file there", moveFile("a.txt", "src/a.txt")],
    ["delete_file", "the whole tool", deleteFile("a.txt")],
  ])("%s wins over the mode and the allow rules for %s, at any depth", async (rule, _, attempt) => {
    const { use, subAgent } = await open({ permissions: denying(rule) });
    const denial = { started: false, text: expect.stringContaining(rule) };
    expect([await use(attempt), await subAgent().use(attempt)]).toMatchObject([denial, denial]);
  });

  test.each(["app/(admin)", "app/[id]", "my files", "c++"])("on the folder %s covers what is in it", async (folder) => {
    const path = `${folder}/a.txt`;
    const { verdictOn } = await open({ files: { [path]: "" }, permissions: denying(`read_file(${folder})`) });
    expect(await verdictOn(readFile(path))).toBe("is denied");
  });

  test("holds in a workspace whose name looks like a glob", async () => {
    const { another, root } = await open({
      files: { "../work (copy) [2]/.env": "" },
      permissions: denying("read_file(.env)"),
    });
    const { verdictOn } = await another({ cwd: `${root}/work (copy) [2]` });
    expect(await verdictOn(readFile(".env"))).toBe("is denied");
  });

  test("leaves files with a like name alone", async () => {
    const { verdictOn } = await open({ files: { ".env.example": "" }, permissions: denying("read_file(.env)") });
    expect(await verdictOn(readFile(".env.example"))).toBe("runs");
  });

  test.each([
    ["on reading", ["read_file(.env)", "read_file(secrets)"]],
    ["on searching", ["search_files(.env)", "search_files(secrets)"]],
  ])("%s keeps its files out of a search of the whole workspace", async (_, rules) => {
    const { use } = await open({ permissions: denying(...rules) });
    expect((await use(searchFiles({ pattern: "TOKEN|hunter2" }))).text).toBe("src/a.ts:1:TOKEN");
    expect((await use(searchFiles({ pattern: "TOKEN|hunter2", files_only: true }))).text).toBe("src/a.ts");
  });

  test("keeps a file's context out of a search, and leaves no separator in its place", async () => {
    const text = "before\nTOKEN\nafter\n";
    const { use } = await open({
      files: { ".env": text, "a.txt": text, "secrets/key": text.repeat(600) },
      permissions: denying("read_file(.env)", "read_file(secrets)"),
    });
    const found = await use(searchFiles({ pattern: "TOKEN", context: 1 }));
    expect(found.text).toBe("a.txt-1-before\na.txt:2:TOKEN\na.txt-3-after");
  });

  test("keeps a file with bare carriage returns out of a search", async () => {
    const { use } = await open({ files: { ".env": "A=1\rTOKEN=hunter2\r" }, permissions: denying("read_file(.env)") });
    expect((await use(searchFiles({ pattern: "=" }))).text).not.toContain("hunter2");
  });
});

describe("plan mode", () => {
  const changes = [
    createFile("b.txt"),
    editFile("a.txt", "old", "new"),
    moveFile("a.txt", "b.txt"),
    deleteFile("a.txt"),
    runCommand("touch b.txt"),
    runCommand("echo new > b.txt"),
    runCommand("touch b.txt", { background: true }),
  ];
  const looks = [readFile("a.txt"), searchFiles({ pattern: "old" }), runCommand("cat a.txt | wc -c")];
  const permissions: Rules = { mode: "all", allow: ["edit_file", "run_command"] };

  test.each(["the main agent", "a sub-agent with paths"])(
    "leaves %s only reading, whatever is allowed",
    async (who) => {
      const driver = await open({ permissions });
      await driver.session.command("/code plan");
      const { useTogether } = who === "the main agent" ? driver : driver.subAgent({ agent: "developer", paths: ["."] });
      const refusal = { started: false, text: expect.stringMatching(/plan mode/i) };
      expect(await useTogether(...changes)).toMatchObject(changes.map(() => refusal));
      expect(await useTogether(...looks)).toMatchObject(looks.map(() => ({ ok: true })));
    },
  );

  test("is kept with the session, until /code execute", async () => {
    const { session, another } = await open({ permissions });
    await session.command("/code plan");
    await session.close();
    const reopened = await another({ resume: session.id });
    expect(await reopened.verdictOn(createFile("b.txt"))).toBe("is denied");
    await reopened.session.command("/code execute");
    expect(await reopened.verdictOn(createFile("b.txt"))).toBe("runs");
  });
});
