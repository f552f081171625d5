import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fillCommand } from "../../../src/engine/map/command-template.ts";
import { write } from "../../support/fleet.ts";
import { openFleet } from "../../support/library.ts";
import { runMap } from "../../support/maps.ts";

const echo = { main: ({ task }) => task };
const answer = { agent: "answer" };

async function resultsFor(name: string, content: string | Buffer, task: string) {
  const { session } = await openFleet(echo, { files: { [name]: content } });
  return (await runMap(session, { ...answer, itemsFile: name, task })).rows.map(({ result }) => result);
}

describe("a file as people save it", () => {
  test.each([
    ["commas", "t.csv", 'id,title\n1,"a, b"\n2,Größe\n'],
    ["a mark and CRLF", "t.CSV", '\uFEFFID, Title \r\n1,"a, b"\r\n2,Größe'],
    ["CR alone", "t.csv", 'id,title\r1,"a, b"\r2,Größe\r'],
    ["semicolons", "t.csv", "id;title\n1;a, b\n2;Größe\n"],
    ["a line that names the delimiter", "t.csv", "sep=;\nid;title\n1;a, b\n2;Größe\n"],
    ["a space after each delimiter", "t.csv", "id; title\n1; a, b\n2; Größe\n"],
    ["tabs", "t.tsv", "id\ttitle\n1\ta, b\n2\tGröße\n"],
    ["a title and empty rows", "t.csv", "Tickets, May;;\n\nid;title;\n;;\n1;a, b;\n\n2;Größe;\n;;\n"],
    ["a title with no delimiter", "t.csv", 'Title\nid,title\n1,"a, b"\n2,Größe\n'],
    ["an unnamed index", "t.csv", ',id,title\n0,1,"a, b"\n1,2,Größe\n'],
    ["JSON Lines", "t.jsonl", '\uFEFF{"id":1,"title":"a, b"}\r\n\r\n{"ID":2,"title":"Größe"}\r\n'],
    ["a JSON list", "t.json", '[{"id":1,"title":"a, b"},\n{"id":2,"title":"Größe"}]'],
  ])("%s", async (_, name, content) => {
    expect(await resultsFor(name, content, "{{id}}: {{ Title }}")).toEqual(["1: a, b", "2: Größe"]);
  });

  test("lines are trimmed, and empty ones are no items", async () => {
    expect(await resultsFor("t.txt", "\uFEFFa, b\r\n\r\n  c \r", "<{{item}}>")).toEqual(["<a, b>", "<c>"]);
  });

  test("one column keeps the commas that a semicolon spreadsheet does not quote", async () => {
    expect(await resultsFor("t.csv", "title\na, b\nc, d\n", "{{title}}")).toEqual(["a, b", "c, d"]);
  });

  test("with no column named, the header is told, and one in doubt is refused", async () => {
    const files = { "pandas.csv": ",text\n0,a\n1,b\n", "gap.csv": "id,title,,notes\n1,a,,x\n2,b,c,y\n" };
    const { session, events } = await openFleet(echo, { files });
    expect((await runMap(session, { ...answer, itemsFile: "pandas.csv", task: "{{item}}" })).rows).toHaveLength(2);
    expect(events).toContainEqual({ type: "warning", text: expect.stringContaining("line 1 is taken for the header") });
    await expect(session.map({ itemsFile: "gap.csv", task: "{{item}}" })).rejects.toThrow("line 1: this could be");
  });

  test("a long id keeps its digits", async () => {
    expect(await resultsFor("t.jsonl", '{"id":1234567890123456789}', "{{id}}")).toEqual(["1234567890123456789"]);
  });

  test("a value is put in once, a backslash keeps braces, and a task with no placeholder gets its item", async () => {
    expect(await resultsFor("t.csv", "a,b\n{{b}} $&,x\n", "{{a}} \\{{c}}")).toEqual(["{{b}} $& {{c}}"]);
    expect(await resultsFor("t.txt", "one", "Say it.")).toEqual(["Say it.\n\nThe item: one"]);
  });
});

test.each(
  [
    ["t.txt", "\n \n", "t.txt has no items"],
    ["t.csv", "id,title\n", "t.csv has no items"],
    ["t.csv", Buffer.from("id,title\n1,Gr\xf6\xdfe\n", "latin1"), "t.csv, line 2: it is not UTF-8"],
    ["t.csv", Buffer.from("\uFEFFid,title\n1,a\n", "utf16le"), "t.csv, line 1: it is not UTF-8"],
    ["t.csv", "PK\x03\x04…", "is a workbook"],
    ["t.csv", 'id,title\n1,"two\nlines"\n2,"open\n3,c\n', "t.csv, line 4: a quote is not closed"],
    ["t.csv", "id,title\n1,a\n2,b,c\n3,d\n", "t.csv, line 3: it has 3 cells"],
    ["t.csv", "id,title,ID \n1,a,b\n", 'line 1: two columns are called "ID"'],
    ["t.csv", "key,Title\n1,a\n", "no {{id}}. They have: {{key}}, {{Title}}"],
    ["t.jsonl", '{"id":1}\n\n{"id":\n', "t.jsonl, line 3: it is not JSON"],
    ["t.json", '{"id":1}', "does not hold a JSON list"],
    ["t.txt", "x\n".repeat(1_000_001), "more than 1,000,000 items"],
  ].map(([name, content, message]) => ({ name, content, message })),
)("refused unsent: $message", async ({ name, content, message }) => {
  const { session, model, read } = await openFleet(echo, { files: { [name]: content } });
  await expect(session.map({ task: "{{id}}", itemsFile: name, output: "out.csv" })).rejects.toThrow(message);
  expect([model.requests, session.report().maps, read("out.csv")]).toEqual([[], [], undefined]);
});

test("a file past the limit is refused unread", async () => {
  const { session, cwd } = await openFleet(echo, { files: { "t.txt": "" } });
  truncateSync(join(cwd, "t.txt"), 201 * 2 ** 20);
  await expect(session.map({ task: "{{item}}", itemsFile: "t.txt" })).rejects.toThrow("larger than 200 MB");
});

test("a glob leaves out ignored and denied files, and a bad file fails alone and unsent", async () => {
  const files = {
    ".gitignore": "built.txt",
    ...{ "a.txt": "A", "big.txt": "word ".repeat(20_000), "binary.txt": "\0", "built.txt": "", "key.txt": "" },
    ...{ "sub/below.txt": "", "z.txt": "Z" },
  };
  const settings = { permissions: { deny: ["read_file(key.txt)"] } };
  const { session, model, events } = await openFleet(echo, { files, settings, limits: { contextWindow: 8000 } });
  const { rows, report } = await runMap(session, { ...answer, glob: "*.txt", task: "{{item}}={{content}}" });
  expect(rows.map(({ item, result, reason }) => [item, result ?? reason])).toEqual([
    ["a.txt", "a.txt=A"],
    ["big.txt", expect.stringContaining("too large")],
    ["binary.txt", expect.stringContaining("UTF-8")],
    ["z.txt", "z.txt=Z"],
  ]);
  expect([model.requests.length, report.status, report.failed]).toEqual([2, "incomplete", 2]);
  expect(events).toContainEqual({ type: "warning", text: expect.stringContaining("will fail unsent: m1.1") });
});

test("a value is no glob in a path", async () => {
  const { session, read } = await openFleet({ w: [write("a.txt"), write("*.txt"), write("[ab].txt"), "done"] });
  await runMap(session, { items: ["*.txt", "[ab].txt"], task: "@@w {{item}}", paths: ["{{item}}"] });
  expect(["a.txt", "*.txt", "[ab].txt"].map(read)).toEqual([undefined, "text", "text"]);
});

describe("a value in a check", () => {
  test("is one word for bash, whatever quotes stand around it", () => {
    const forms = ["{{v}}", '"{{v}}"', "'{{v}}'", '"$(printf %s {{v}})"', '"$(printf %s "{{v}}")"', '"$UNSET"{{v}}'];
    const value = fc
      .string({ unit: fc.constantFrom(..."a b'\"\\$`;|&*~#(){}!\n"), maxLength: 12 })
      .map((text) => `${text}x`);
    const values = fc.sample(value, { seed: 1, numRuns: 40 });
    const script = values.map((each) => fillCommand(`printf '%s\\0' ${forms.join(" ")}`, () => each)).join("\n");
    const words = execFileSync("bash", ["--norc", "-c", script], { encoding: "utf8", env: { PATH: process.env.PATH } });
    expect(words.split("\0").slice(0, -1)).toEqual(values.flatMap((each) => forms.map(() => each)));
  });

  test.each(["echo `cat {{v}}`", "cat <<END\n{{v}}\nEND", "echo $(( {{v}} ))", "echo $'{{v}}'", "true # {{v}}"])(
    "is refused in %s",
    (template) => expect(() => fillCommand(template, String)).toThrow("would not stay one word"),
  );
});
