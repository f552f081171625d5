import { truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call } from "../../support/library.ts";
import { listDir, openTools, readFile, searchFiles } from "../../support/tools.ts";

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

describe("read_file", () => {
  test.each([
    ["plain text", "one\ntwo\n"],
    ["a file with no final line end", "one\ntwo"],
    ["CRLF and a BOM", "\ufeffone\r\ntwo\r\n"],
  ])("shows %s as numbered lines", async (_, content) => {
    const { use } = await openTools({ files: { "a.txt": content } });
    expect(await use(readFile("a.txt"))).toMatchObject({ ok: true, text: "1\tone\n2\ttwo" });
  });

  test("takes a path that is absolute, roundabout or a symlink", async () => {
    const { use, cwd } = await openTools({ files: { "my docs/é.txt": "hello" }, links: { link: "my docs/é.txt" } });
    for (const path of [join(cwd, "my docs/é.txt"), "./my docs/../my docs/é.txt", "link"]) {
      expect((await use(readFile(path))).text).toBe("1\thello");
    }
  });

  test("says that an empty file is empty", async () => {
    const { use } = await openTools({ files: { "a.txt": "" } });
    expect(await use(readFile("a.txt"))).toMatchObject({ ok: true, text: expect.stringContaining("empty") });
  });

  test("gives the range that is asked for, and says where the rest starts", async () => {
    const { use } = await openTools({ files: { "a.txt": numbered(10) } });
    const { text } = await use(readFile("a.txt", { offset: 4, limit: 2 }));
    expect(text).toMatch(/^4\tline 4\n5\tline 5\n.*of 10.*offset 6/);
  });

  test("pages through a long file with no line lost or repeated", async () => {
    const { use } = await openTools({ files: { "a.txt": numbered(5000) } });
    const pages: string[] = [];
    for (let offset = 1; offset; offset = Number(/offset (\d+)/.exec(pages.at(-1) ?? "")?.[1])) {
      pages.push((await use(readFile("a.txt", { offset }))).text);
    }
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.join("\n").match(/line \d+/g)).toEqual(numbered(5000).trimEnd().split("\n"));
  });

  test("keeps characters whole deep in a large file", async () => {
    const line = "日本語🙂".repeat(1000);
    const { use } = await openTools({ files: { "a.txt": `${line}\n`.repeat(22) } });
    expect((await use(readFile("a.txt", { offset: 21, limit: 1 }))).text).toContain(`21\t${line}\n`);
  });

  test("cuts a line that is longer than a page, says so, and goes on after it", async () => {
    const { use } = await openTools({ files: { "min.js": `${"x".repeat(3_000_000)}\nlast\n` } });
    const { text } = await use(readFile("min.js"));
    expect(text.length).toBeLessThan(100_000);
    expect(text.slice(-300)).toMatch(/was cut.*offset 2/s);
    expect((await use(readFile("min.js", { offset: 2 }))).text).toBe("2\tlast");
  });

  test("gives the first page of a file of gigabytes", async () => {
    const { use, cwd } = await openTools({ files: { "huge.log": numbered(3000) } });
    truncateSync(join(cwd, "huge.log"), 3 * 1024 ** 3);
    expect((await use(readFile("huge.log"))).text).toMatch(/^1\tline 1\n.*offset \d+/s);
  });

  test("shows the readable part of text that is not UTF-8", async () => {
    const { use } = await openTools({ files: { "a.txt": Buffer.from("caf\xe9 au lait", "latin1") } });
    expect((await use(readFile("a.txt"))).text).toMatch(/caf. au lait/);
  });

  test.each([
    ["a missing file", readFile("nope.txt"), /nope\.txt does not exist/],
    ["a folder", readFile("src"), /src is a folder.*list_dir/],
    ["a binary file", readFile("logo.ico"), /logo\.ico is a binary file/],
    ["a pipe", readFile("pipe"), /pipe is not a regular file/],
    ["a dangling symlink", readFile("dangling"), /does not exist/],
    ["a symlink to itself", readFile("loop"), /loop/],
    ["an offset past the end", readFile("src/a.txt", { offset: 9 }), /only 2 lines/],
  ])("refuses %s with the cause", async (_, attempt, cause) => {
    const { use, shell } = await openTools({
      files: { "src/a.txt": numbered(2), "logo.ico": Buffer.from([0x89, 0x50, 0, 0, 1]) },
      links: { dangling: "gone", loop: "loop" },
    });
    shell("mkfifo pipe");
    expect(await use(attempt)).toMatchObject({ ok: false, text: expect.stringMatching(cause) });
  });
});

describe("list_dir", () => {
  const files = { "b.txt": "", ".hidden": "", "src/a.ts": "" };

  test("lists the workspace by default, in order, with folders marked", async () => {
    const { use, shell } = await openTools({ files });
    await shell("ln -s src linked");
    expect((await use(listDir())).text).toBe(".hidden\nb.txt\nlinked/\nsrc/");
    expect((await use(listDir("src"))).text).toBe("a.ts");
  });

  test("tells an empty folder, a missing one and a file apart", async () => {
    const { use, shell } = await openTools({ files });
    shell("mkdir empty");
    expect(await use(listDir("empty"))).toMatchObject({ ok: true, text: expect.stringContaining("is empty") });
    expect(await use(listDir("nope"))).toMatchObject({ ok: false, text: expect.stringContaining("does not exist") });
    expect(await use(listDir("b.txt"))).toMatchObject({ ok: false, text: expect.stringContaining("read_file") });
  });

  test("cuts a long listing, and names a file from which the rest can be read", async () => {
    const { use, shell } = await openTools();
    shell("touch file-{1001..3100}");
    const { text } = await use(listDir());
    expect(text).not.toContain("file-3100");
    const rest = /\[Cut.* (\/\S+)\]$/.exec(text)?.[1] ?? "";
    expect((await use(readFile(rest, { offset: 2100 }))).text).toBe("2100\tfile-3100");
  });
});

describe("search_files", () => {
  const files = {
    "README.md": "a Needle\n",
    "src/a.ts": "hay\nneedle one\n",
    "src/deep/b.js": "needle two\r\n",
    ".github/ci.yml": "--needle\n",
    ".gitignore": "dist/\n*.log\n",
    "src/.gitignore": "generated.ts\n",
    "src/generated.ts": "needle\n",
    "dist/out.js": "needle\n",
    "debug.log": "needle\n",
    "blob.bin": "needle\0",
    ".git/notes": "needle\n",
  };

  test.each([
    [{ pattern: "needle" }, [".github/ci.yml:1:--needle", "src/a.ts:2:needle one", "src/deep/b.js:1:needle two"]],
    [{ pattern: "(?i)a needle" }, ["README.md:1:a Needle"]],
    [{ pattern: "two$" }, ["src/deep/b.js:1:needle two"]],
    [{ pattern: "--needle" }, [".github/ci.yml:1:--needle"]],
    [{ pattern: "needle", glob: "*.ts" }, ["src/a.ts:2:needle one"]],
    [{ pattern: "needle", path: "src/deep" }, ["src/deep/b.js:1:needle two"]],
    [{ pattern: "needle", path: "src/a.ts" }, ["src/a.ts:2:needle one"]],
    [{ glob: "**/*.{ts,js}" }, ["src/a.ts", "src/deep/b.js"]],
    [{ glob: "deep/*", path: "src" }, ["src/deep/b.js"]],
    [{ pattern: "absent" }, ["Nothing was found."]],
    [{ pattern: "needle|hay", files_only: true }, [".github/ci.yml", "src/a.ts", "src/deep/b.js"]],
    [{ pattern: "two$", files_only: "true", context: 99 }, ["src/deep/b.js"]],
    [{ pattern: "needle", files_only: true, glob: "*.ts" }, ["src/a.ts"]],
    [{ pattern: "absent", files_only: true }, ["Nothing was found."]],
    [{ path: "src/deep", files_only: true, context: 2 }, ["src/deep/b.js"]],
    [{ pattern: "needle", path: "src", context: 0 }, ["src/a.ts:2:needle one", "src/deep/b.js:1:needle two"]],
    [{ pattern: "needle", glob: "*.ts", context: "1" }, ["src/a.ts-1-hay", "src/a.ts:2:needle one"]],
  ])("given %j leaves out what .gitignore lists, .git and binary files", async (input, lines) => {
    const { use } = await openTools({ files });
    expect(await use(searchFiles(input))).toMatchObject({ ok: true, text: lines.join("\n") });
  });

  test("pays no heed to a .gitignore above the repository, as git does not", async () => {
    const { use, shell } = await openTools({ files: { "../.gitignore": "*\n", "a.txt": "needle\n" } });
    shell("git init -q");
    expect((await use(searchFiles({ pattern: "needle" }))).text).toBe("a.txt:1:needle");
  });

  test("does not follow a symlink out of the workspace", async () => {
    const { use } = await openTools({
      files: { "../outside/a.txt": "needle\n" },
      links: { folder: "../outside", file: "../outside/a.txt" },
    });
    expect((await use(searchFiles({ pattern: "needle" }))).text).toBe("Nothing was found.");
  });

  test("cuts many matches and long lines, and says how to see the rest", async () => {
    const { use } = await openTools({ files: { "a.js": `line ${"x".repeat(1_000_000)}\n`, "b.txt": numbered(5000) } });
    const { text } = await use(searchFiles({ pattern: "line" }));
    expect(text.length).toBeLessThan(60_000);
    expect(text).toMatch(/Cut.*Narrow/);
    expect(text).toContain("b.txt:1:line 1\n");
  });

  test.each(["\n", "\r\n"])("shows context in groups, for lines that end in %j", async (end) => {
    const text = ["a", "hit", "", "hit", "7:b", "c", "d", "hit"].join(end);
    const { use } = await openTools({ files: { "a-1-.txt": text, "b.txt": `hit${end}e${end}` } });
    expect((await use(searchFiles({ pattern: "hit$", context: 1 }))).text.split("\n")).toEqual([
      ...["-1-a", ":2:hit", "-3-", ":4:hit", "-5-7:b"].map((line) => `a-1-.txt${line}`),
      ...["--", "a-1-.txt-7-d", "a-1-.txt:8:hit"],
      ...["--", "b.txt:1:hit", "b.txt-2-e"],
    ]);
  });

  test("cuts a long line of context", async () => {
    const { use } = await openTools({ files: { "a.js": `${"x".repeat(1_000_000)}\r\nneedle\r\n` } });
    const { text } = await use(searchFiles({ pattern: "needle", context: 1 }));
    expect(text).toMatch(/^a\.js-1-x{300} \[.*omitted.*\]\na\.js:2:needle$/);
  });

  test("caps the context, and says so", async () => {
    const { use } = await openTools({ files: { "a.txt": numbered(100) } });
    const [notice, ...lines] = (await use(searchFiles({ pattern: "line 50", context: 1000 }))).text.split("\n");
    expect(notice).toMatch(/at most 20 lines/);
    expect([lines[0], lines.at(-1)]).toEqual(["a.txt-30-line 30", "a.txt-70-line 70"]);
  });

  test("counts context towards the limit, and ends on a whole group", async () => {
    const { use } = await openTools({ files: { "a.txt": numbered(5000), "just-fits.txt": numbered(725) } });
    const linesFrom = async (path: string) =>
      (await use(searchFiles({ pattern: "0$", context: 3, path }))).text.split("\n");
    const cut = await linesFrom("a.txt");
    expect(cut[0]).toMatch(/first 72 matches. Lower context/);
    expect(cut.at(-1)).toBe("a.txt-723-line 723");
    const whole = await linesFrom("just-fits.txt");
    expect([whole[0], whole.at(-1)]).toEqual(["just-fits.txt-7-line 7", "just-fits.txt-723-line 723"]);
  });

  test("counts files, not their matches, with files_only", async () => {
    const many = Array.from({ length: 501 }, (_, index) => [`${1000 + index}.txt`, numbered(3)]);
    const { use } = await openTools({ files: Object.fromEntries(many) });
    const [notice, ...paths] = (await use(searchFiles({ pattern: "line", files_only: true }))).text.split("\n");
    expect(notice).toMatch(/first 500 results/);
    expect(paths).toEqual(many.slice(0, 500).map(([path]) => path));
  });

  test("gives the whole of a path that has a newline in it", async () => {
    const { use } = await openTools({ files: { "src/a\nb": "needle\n" } });
    expect((await use(searchFiles({ pattern: "needle" }))).text).toBe("src/a\nb:1:needle");
  });

  test("goes on after a file that turns out to be binary", async () => {
    const { use } = await openTools({ files: { "a.bin": `needle\n${numbered(50_000)}\0`, "b.txt": "needle\n" } });
    expect((await use(searchFiles({ pattern: "needle" }))).text).toBe("a.bin:1:needle\nb.txt:1:needle");
  });

  test("passes over a pipe in a folder, and refuses one that is named", { timeout: 10_000 }, async () => {
    const { use, shell } = await openTools({ files: { "a.txt": "needle\n" } });
    shell("mkfifo pipe");
    expect((await use(searchFiles({ pattern: "needle" }))).text).toBe("a.txt:1:needle");
    expect((await use(searchFiles({ pattern: "needle", path: "pipe" }))).text).toMatch(/not a regular file/);
  });

  test.each([
    [{ pattern: "f(" }, /not a valid regular expression/],
    [{ pattern: "f(", files_only: true }, /not a valid regular expression/],
    [{ pattern: "x", context: -1 }, /Bad arguments. context/],
    [{ pattern: "x", path: "nope" }, /nope does not exist/],
  ])("refuses %j with the cause", async (input, cause) => {
    const { use } = await openTools({ files });
    expect(await use(searchFiles(input))).toMatchObject({ ok: false, text: expect.stringMatching(cause) });
  });
});

describe("a call that is wrong", () => {
  const files = { "a.txt": numbered(3) };

  test.each([
    ["an unknown tool", call("open_file", { path: "a.txt" }), /no tool called "open_file".*read_file/],
    ["a missing argument", call("read_file"), /path.*read_file\(path, offset\?, limit\?\)/],
    ["a misnamed argument", call("read_file", { file_path: "a.txt" }), /file_path.*read_file\(path/],
    ["an argument of the wrong type", readFile("a.txt", { offset: "top" }), /offset.*number/],
    ["a negative limit", readFile("a.txt", { limit: -1 }), /limit/],
    ["an empty path", readFile(""), /path: must be a path/],
    ["a list in place of the arguments", call("read_file", ["a.txt"]), /read_file\(path/],
  ])("tells the model what to do about %s, and the next call still runs", async (_, attempt, advice) => {
    const { useTogether, heard } = await openTools({ files });
    const [wrong, right] = await useTogether(attempt, readFile("a.txt"));
    expect([wrong?.ok, right?.ok]).toEqual([false, true]);
    expect(heard("main")).toMatch(advice);
  });

  test("is forgiven a quoted number, and a null for what it leaves out", async () => {
    const { use } = await openTools({ files });
    expect((await use(readFile("a.txt", { offset: "3", limit: null }))).text).toBe("3\tline 3");
  });
});
