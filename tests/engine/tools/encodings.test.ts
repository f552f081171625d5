import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call } from "../../support/library.ts";
import { createFile, editFile, openTools, readFile } from "../../support/tools.ts";

const refused = (cause: RegExp) => ({ ok: false, text: expect.stringMatching(cause) });
const latin1 = (text: string) => Buffer.from(text, "latin1");
const section = (content: string) => call("write_section", { path: "a.txt", heading: "More", content });

describe("a file that is not UTF-8", () => {
  const menu = latin1("Crème brûlée\n3 ½\ncafé");
  const utf16 = (text: string) => Buffer.from(text, "utf16le");

  async function openWith(bytes: Buffer) {
    const tools = ["read_file", "create_file", "edit_file", "write_section"];
    const agents = [{ name: "writer", description: "Writes", prompt: "Write.", tools }];
    const { subAgent, cwd } = await openTools({ files: { "a.txt": bytes }, agents });
    return { ...subAgent({ agent: "writer" }), cwd };
  }

  test("is read with a notice, which a real replacement character does not get", async () => {
    const { use } = await openTools({ files: { "a.txt": menu, "b.txt": "real \uFFFD\n" } });
    expect((await use(readFile("a.txt"))).text).toMatch(/3\tcaf\uFFFD\n\[This file is not UTF-8/);
    expect((await use(readFile("b.txt"))).text).toBe("1\treal \uFFFD");
  });

  test.each([
    ["Latin-1, written back", menu, createFile("a.txt", "Cr\uFFFDme\n"), /not UTF-8.*edit_file/],
    ["Latin-1, given an accent", menu, editFile("a.txt", "3", "très"), /not UTF-8.*"è"/],
    ["Latin-1, searched for what was shown", menu, editFile("a.txt", "Cr\uFFFDme", "Cream"), /not UTF-8/],
    ["Latin-1, given a section with an accent", menu, section("thé"), /not UTF-8/],
    ["Shift JIS, cut within a character", latin1("\x95\\\n"), editFile("a.txt", "\\", "/"), /middle of a character/],
    ["UTF-16, read", utf16("\uFEFFone"), readFile("a.txt"), /UTF-16.*iconv/],
    ["UTF-16, written anew", utf16("\uFEFFone"), createFile("a.txt"), /UTF-16/],
    ["big-endian UTF-16, edited", utf16("\uFEFFone").swap16(), editFile("a.txt", "o", "x"), /UTF-16/],
    ["UTF-16 with no NUL, added to", utf16("\uFEFF日本"), section("more"), /UTF-16/],
    ["UTF-16 with no mark, edited", utf16("one"), editFile("a.txt", "o", "x"), /UTF-16 without/],
  ])("in %s is refused with the cause", async (_, bytes, attempt, cause) => {
    const { use, cwd } = await openWith(bytes);
    await use(readFile("a.txt"));
    expect(await use(attempt)).toMatchObject(refused(cause));
    expect(readFileSync(join(cwd, "a.txt"))).toEqual(bytes);
  });

  test("takes changes in ASCII", async () => {
    const { useTogether, cwd } = await openWith(menu);
    await useTogether(editFile("a.txt", "3", "4"), section("tea"));
    expect(readFileSync(join(cwd, "a.txt"), "latin1")).toBe("Crème brûlée\n4 ½\ncafé\n\n## More\n\ntea\n");
  });
});

test.each([
  ["CRLF and a byte order mark", "\uFEFFa\r\nb\r\n", "a\nc\n", "\uFEFFa\r\nc\r\n"],
  ["each once, if the content has them", "\uFEFFa\r\n", "\uFEFFb\r\nc\n", "\uFEFFb\r\nc\r\n"],
  ["mixed line ends", "a\r\n\nb\n\r\nc\r\n", "new\na\n\nb\n\nc", "new\r\na\r\n\nb\n\r\nc"],
  ["CR", "a\rb\r", "b\nc\n", "b\rc\r"],
  ["LF", "a\n", "b\nc\n", "b\nc\n"],
])("create_file keeps %s, and knows what it wrote", async (_, before, content, after) => {
  const { use, read } = await openTools({ files: { "a.txt": before } });
  await use(readFile("a.txt"));
  await use(createFile("a.txt", content));
  expect(read("a.txt")).toBe(after);
  expect((await use(createFile("a.txt"))).ok).toBe(true);
});

describe("an edit that misses", () => {
  const filler = "const value = compute(input);\n";

  test.each([
    [
      "a curly quote and a no-break space",
      "# FAQ\nWe don’t ship on\u00A0Sunday.\n",
      "We don't ship on Sunday.",
      [/\n2\tWe don’t ship/, /curly quote \(U\+2019\)/, /no-break space \(U\+00A0\)/],
    ],
    [
      "indentation",
      "x\r\nif (ready) {\r\n\tgo();\r\n}\r\n",
      "if (ready) {\n    go();\n}",
      [/\n2\tif \(ready\) \{\n3\t\tgo\(\);\n4\t\}\n/, /Line 3 has 1 tab of indentation where old_text has 4 spaces/],
    ],
    ["a space at a line's end", "first line \nsecond\n", "first line\nsecond", [/Line 1 has a space .* a line break/]],
    ["a word", "a\nconst limit = 20;\n", "const limit = 10;", [/Line 2 has "20;" where old_text has "10;"/]],
    ["a decomposed accent", "the cafe\u0301 is open\n", "the café is open", [/combining accent/]],
    ["line numbers", "one\ntwo\n", "1\tone\n2\ttwo", [/line numbers of read_file/]],
    ["everything", "one\ntwo\n", "function other() {}", [/Nothing in it comes close/]],
    [
      "a dash, far into a large file",
      `${filler.repeat(500_000)}const value = compute(input) – 7;\n`,
      "const value = compute(input) - 7;",
      [/Line 500001 has a dash \(U\+2013\)/],
    ],
    [
      "a quote, in one long line",
      `${"x=1;".repeat(100_000)}greet("somebody");${"y=2;".repeat(100_000)}`,
      "greet('somebody')",
      [/^.{0,900}$/s, /\[cut\] .*greet\("somebody"\).* \[cut\]/],
    ],
  ])("by %s is told so, and changes nothing", async (_, content, oldText, hints) => {
    const { use, read } = await openTools({ files: { "a.txt": content } });
    const result = await use(editFile("a.txt", oldText, "new"));
    for (const hint of hints) expect(result).toMatchObject(refused(hint));
    expect(read("a.txt") === content).toBe(true);
  });
});
