import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import type { Script } from "../../support/servers/index.ts";
import { createFile, deleteFile, editFile, moveFile, openTools, readFile } from "../../support/tools.ts";
import { eventually } from "../../support/wait.ts";

const refused = (cause: RegExp) => ({ ok: false, text: expect.stringMatching(cause) });
const range = (count: number) => [...Array(count).keys()];

describe("changing files", () => {
  test("create_file makes its folders, and leaves nothing else behind", async () => {
    const { use, read, cwd } = await openTools();
    expect((await use(createFile("a/b/é.txt", "🙂\r\nno end"))).ok).toBe(true);
    expect(read("a/b/é.txt")).toBe("🙂\r\nno end");
    expect(readdirSync(cwd, { recursive: true }).sort()).toEqual(["a", "a/b", "a/b/é.txt"]);
  });

  test.each([
    ["CRLF", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"],
    ["mixed line ends", "a\r\nb\nc\r\n", "b", "x", "a\r\nx\nc\r\n"],
    ["a BOM", "\xef\xbb\xbfa\nb\n", "a", "x", "\xef\xbb\xbfx\nb\n"],
    ["a missing final line end", "a\nb", "b", "x", "a\nx"],
    ["bytes that are not UTF-8", "caf\xe9\nb\n\xff\xfe", "b", "x", "caf\xe9\nx\n\xff\xfe"],
    ["text that looks like a pattern", "a.* b", "a.*", "$& $1 \\n", "$& $1 \\n b"],
  ])("edit_file keeps %s", async (_, before, oldText, newText, after) => {
    const { use, cwd } = await openTools({ files: { "a.txt": Buffer.from(before, "latin1") } });
    await use(editFile("a.txt", oldText, newText));
    expect(readFileSync(join(cwd, "a.txt"), "latin1")).toBe(after);
  });

  test.each([
    ["edit_file", editFile("link", "old", "new")],
    ["create_file", createFile("link", "new\n")],
  ])("%s keeps the mode, and writes through a symlink", async (_, change) => {
    const { use, read, shell, cwd } = await openTools({ files: { "run.sh": "old\n" }, links: { link: "run.sh" } });
    shell("chmod 775 run.sh");
    await use(readFile("run.sh"));
    await use(change);
    expect(read("run.sh")).toBe("new\n");
    expect(statSync(join(cwd, "run.sh")).mode & 0o777).toBe(0o775);
    expect(readlinkSync(join(cwd, "link"))).toBe("run.sh");
  });

  test("edit_file with replace_all replaces every match", async () => {
    const { use, read } = await openTools({ files: { "a.txt": "a b a\na" } });
    expect((await use(editFile("a.txt", "a", "aa", { replace_all: true }))).text).toContain("3 places");
    expect(read("a.txt")).toBe("aa b aa\naa");
  });

  test("move_file makes the folders, and keeps the bytes and the mode", async () => {
    const { use, read, shell, cwd } = await openTools({ files: { "a.bin": "\0\x01" } });
    shell("chmod 700 a.bin");
    await use(moveFile("a.bin", "new/b.bin"));
    expect([read("a.bin"), read("new/b.bin")]).toEqual([undefined, "\0\x01"]);
    expect(statSync(join(cwd, "new/b.bin")).mode & 0o777).toBe(0o700);
  });

  test("moving or deleting a symlink leaves its target alone", async () => {
    const { use, cwd } = await openTools({ files: { "a.txt": "kept" }, links: { one: "a.txt", two: "a.txt" } });
    await use(moveFile("one", "moved"));
    await use(deleteFile("two"));
    expect(readdirSync(cwd).sort()).toEqual(["a.txt", "moved"]);
    expect(readlinkSync(join(cwd, "moved"))).toBe("a.txt");
  });

  test.each([
    ["an edit that matches nothing", editFile("a.txt", "absent", "x"), /not found in a\.txt/],
    ["an edit that matches twice", editFile("a.txt", "same", "x"), /2 places.*replace_all/],
    ["an edit with empty old_text", editFile("a.txt", "", "x"), /old_text.*empty/],
    ["an edit of a missing file", editFile("nope.txt", "a", "b"), /nope\.txt does not exist/],
    ["an edit of a binary file", editFile("dir/b.bin", "a", "b"), /binary/],
    ["an edit of a huge file", editFile("huge", "a", "b"), /larger than/],
    ["a write to a pipe", createFile("pipe"), /not a regular file/],
    ["a write to a folder", createFile("dir"), /dir is a folder/],
    ["a write to a path that ends in a slash", createFile("docs/", ""), /folder/],
    ["a write below a file", createFile("a.txt/b.txt"), /a\.txt is (a file|not a folder)/],
    ["a move onto a file", moveFile("a.txt", "dir/b.bin"), /already exists/],
    ["a move to a path that ends in a slash", moveFile("a.txt", "docs/"), /folder/],
    ["a move of a missing file", moveFile("nope.txt", "new/b.txt"), /does not exist/],
    ["a move of a folder", moveFile("dir", "other"), /dir is a folder/],
    ["deleting a folder", deleteFile("dir"), /dir is a folder/],
    ["deleting a missing file", deleteFile("nope.txt"), /does not exist/],
  ])("%s is refused with the cause, and changes nothing", async (_, attempt, cause) => {
    const { use, read, shell } = await openTools({ files: { "a.txt": "same same", "dir/b.bin": "a\0" } });
    const before = shell("mkfifo pipe; truncate -s 1G huge; ls -AR");
    expect(await use(attempt)).toMatchObject(refused(cause));
    expect([shell("ls -AR"), read("a.txt"), read("dir/b.bin")]).toEqual([before, "same same", "a\0"]);
  });

  test("the calls of one reply take effect in their order", async () => {
    const { useTogether } = await openTools();
    const results = await useTogether(
      createFile("a.txt", "one"),
      editFile("a.txt", "one", "two"),
      moveFile("a.txt", "b.txt"),
      readFile("b.txt"),
    );
    expect(results.at(-1)?.text).toBe("1\ttwo");
  });

  test("an agent's report lists what it created, edited, moved and deleted, and nothing that was refused", async () => {
    const { subAgent, session } = await openTools({ files: { b: "old", c: "", e: "", f: "" } });
    const changes = [createFile("a"), editFile("b", "old", "new"), moveFile("c", "d"), deleteFile("e")];
    await subAgent().useTogether(...changes, createFile("f"));
    expect(session.report().agents[0]?.files.sort()).toEqual(["a", "b", "c", "d", "e"]);
  });
});

describe("a change that an agent has not seen", () => {
  const files = { "a.txt": "one\ntwo\n" };

  test("is not overwritten until the file has been read", async () => {
    const { use, read } = await openTools({ files });
    expect(await use(createFile("a.txt"))).toMatchObject(refused(/have not read it/));
    expect(read("a.txt")).toBe(files["a.txt"]);
    await use(readFile("a.txt"));
    await use(createFile("a.txt", "mine"));
    expect(read("a.txt")).toBe("mine");
  });

  test.each([
    ["overwritten", createFile("a.txt")],
    ["overwritten through a symlink", createFile("link")],
    ["deleted", deleteFile("a.txt")],
  ])("is not %s, and the error names the agent that made it", async (_, attempt) => {
    const { use, read, subAgent } = await openTools({ files, links: { link: "a.txt" } });
    await use(readFile("a.txt"));
    await subAgent({ description: "Fix the count" }).use(editFile("a.txt", "two", "2"));
    expect(await use(attempt)).toMatchObject(refused(/changed by a1 .*Fix the count/));
    expect(read("a.txt")).toBe("one\n2\n");
  });

  test("is blamed on no agent when the user made it", async () => {
    const { use, write, subAgent } = await openTools({ files });
    await subAgent().use(editFile("a.txt", "two", "2"));
    await use(readFile("a.txt"));
    write("a.txt", "by hand");
    const result = await use(createFile("a.txt"));
    expect(result).toMatchObject(refused(/changed since you read it/));
    expect(result.text).not.toContain("a1");
  });

  test("is not seen by a sub-agent because its parent read it", async () => {
    const { use, subAgent } = await openTools({ files });
    await use(readFile("a.txt"));
    expect(await subAgent().use(createFile("a.txt"))).toMatchObject(refused(/have not read it/));
  });

  test("is not seen by a read in the same reply as the write", async () => {
    const { useTogether, read } = await openTools({ files });
    await useTogether(readFile("a.txt"), createFile("a.txt"));
    expect(read("a.txt")).toBe(files["a.txt"]);
  });

  test("is seen only once every page has been read", async () => {
    const { use } = await openTools({ files });
    await use(readFile("a.txt", { limit: 1 }));
    expect((await use(createFile("a.txt"))).ok).toBe(false);
    await use(readFile("a.txt", { offset: 2 }));
    expect((await use(createFile("a.txt"))).ok).toBe(true);
  });

  test.each([
    ["overwrite", createFile("a.txt")],
    ["delete", deleteFile("a.txt")],
  ])("is not seen by editing another line, so the agent still cannot %s it", async (_, attempt) => {
    const { use, read, subAgent } = await openTools({ files });
    await subAgent().use(editFile("a.txt", "two", "2"));
    await use(editFile("a.txt", "one", "1"));
    await use(attempt);
    expect(read("a.txt")).toBe("1\n2\n");
  });

  test("is never the agent's own, also after a move or a restart", async () => {
    const { use, read, session, another } = await openTools();
    await use(createFile("a.txt", "one"));
    await use(editFile("a.txt", "one", "two"));
    await use(moveFile("a.txt", "b.txt"));
    await session.close();
    await (await another({ resume: session.id })).use(createFile("b.txt", "three"));
    expect(read("b.txt")).toBe("three");
  });
});

describe("writing at the same time", () => {
  const listOf = (state: string, count: number) =>
    range(count)
      .map((index) => `${state} ${index};\n`)
      .join("");

  test("edits by many agents to different lines all land, by whichever name they know the file", async () => {
    const { subAgent, read } = await openTools({ files: { "a.txt": listOf("todo", 8) }, links: { link: "a.txt" } });
    await Promise.all(
      range(8).map((index) => subAgent().use(editFile(index % 2 ? "link" : "a.txt", `todo ${index}`, `done ${index}`))),
    );
    expect(read("a.txt")).toBe(listOf("done", 8));
  });

  test("of several agents that create one file, one wins and the others are told who", async () => {
    const { subAgent, read } = await openTools();
    const results = await Promise.all(range(4).map((index) => subAgent().use(createFile("a.txt", `a${index + 1}`))));
    const winner = `a${results.findIndex(({ ok }) => ok) + 1}`;
    expect(read("a.txt")).toBe(winner);
    expect(results.filter(({ ok }) => !ok)).toMatchObject(Array(3).fill(refused(new RegExp(`by ${winner} `))));
  });

  test("edits from two processes all land", async () => {
    const editing = (side: number): Script => [
      async () => {
        await eventually(() => server.requests.length >= 2);
        const lines = range(60).filter((index) => index % 2 === side);
        return {
          calls: lines.map((n) => ["edit_file", { path: "a.txt", old_text: `todo ${n};`, new_text: `done ${n};` }]),
        };
      },
      { text: "done" },
    ];
    const { json, read, server } = await openWorld({
      files: { "a.txt": listOf("todo", 60) },
      scripts: { left: editing(0), right: editing(1) },
    });
    await Promise.all([json("@@left"), json("@@right")]);
    expect(read("a.txt")).toBe(listOf("done", 60));
  });
});
