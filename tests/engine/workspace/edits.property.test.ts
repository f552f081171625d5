import { isAscii, isUtf8 } from "node:buffer";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdit } from "../../../src/engine/workspace/index.ts";

const RUNS = { seed: 1, numRuns: 500 };

const textOf = (pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces) });
const line = textOf(["a", " ", "\t", "é", "日", "🙂", "$&", "\\", ".*"]);
/** Anything but NUL, which marks a binary file, and the brackets that make a match unique. */
const noise = fc
  .array(
    fc.oneof(fc.constantFrom([13, 10], [10], [13], [0xef, 0xbb, 0xbf]), fc.tuple(fc.integer({ min: 1, max: 255 }))),
  )
  .map((pieces) => Buffer.from(pieces.flat().filter((byte) => !Buffer.from("<>").includes(byte))));

const edit = (bytes: Buffer, oldText: string, newText: string, everywhere = false) =>
  applyEdit("a.txt", bytes, { oldText, newText, everywhere }).bytes;

test("every byte outside the match stays, whatever the encoding and the line ends", () => {
  fc.assert(
    fc.property(noise, noise, line, line, (before, after, old, replacement) => {
      const around = (text: string) => Buffer.concat([Buffer.from("#"), before, Buffer.from(text), after]);
      const attempt = () => edit(around(`<${old}>`), `<${old}>`, replacement);
      if (isUtf8(around("<>")) || isAscii(Buffer.from(old + replacement)))
        expect(attempt()).toEqual(around(replacement));
      else expect(attempt).toThrow("not UTF-8");
    }),
    RUNS,
  );
});

test("an edit is made when old_text stands in exactly one place, and refused otherwise", () => {
  const letters = ["a", "b", "\n"];
  fc.assert(
    fc.property(
      textOf(letters),
      fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 3 }),
      (content, old) => {
        const places = [...content].filter((_, index) => content.startsWith(old, index)).length;
        const attempt = () => edit(Buffer.from(content), old, "x").toString();
        if (places === 1) expect(attempt()).toBe(content.replace(old, "x"));
        else expect(attempt).toThrow(places === 0 ? "not found" : `${places} places`);
      },
    ),
    RUNS,
  );
});

test("replace_all replaces each match once, and an edit written with LF keeps a CRLF file CRLF", () => {
  const text = textOf(["a", "é", "\n"]);
  const part = fc.string({ unit: fc.constantFrom("a", "é", "\n"), minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(text, part, text, text, fc.constantFrom("\n", "\r\n"), (before, old, after, replacement, end) => {
      const content = `first\n${before}${old}${after}`;
      const saved = (lines: string) => lines.replaceAll("\n", end);
      const edited = edit(Buffer.from(saved(content)), old, replacement, true);
      expect(edited.toString()).toBe(saved(content.replaceAll(old, replacement)));
    }),
    RUNS,
  );
});

test("edits to different lines all land, in any order", () => {
  const row = fc.record({ old: line, replacement: line, end: fc.constantFrom("\n", "\r\n"), rank: fc.nat() });
  fc.assert(
    fc.property(fc.array(row), (rows) => {
      const edits = rows.map((row, index) => ({ ...row, old: `<${index}>${row.old}` }));
      let bytes: Buffer = Buffer.from(edits.map(({ old, end }) => old + end).join(""));
      for (const { old, replacement } of edits.toSorted((a, b) => a.rank - b.rank))
        bytes = edit(bytes, old, replacement);
      expect(bytes.toString()).toBe(rows.map(({ replacement, end }) => replacement + end).join(""));
    }),
    RUNS,
  );
});
