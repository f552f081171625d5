import fc from "fast-check";
import { expect, test } from "vitest";
import { misuse } from "../../src/protocol/errors.ts";
import { isSlashCommand, parseSlash } from "../../src/protocol/slash/parse.ts";
import { SLASH_COMMANDS } from "../../src/protocol/slash/table.ts";

const seeded = { seed: 1, numRuns: 500 };
const WORDS = SLASH_COMMANDS.flatMap(({ name }) => name.split(" "));
const space = fc.constantFrom(" ", "  ", "\t", "\n", "\r\n", "\u00a0");
const edge = fc.constantFrom("", " ", "\r\n", "\ufeff");
const word = fc.constantFrom("a1", "Mixed", "$&", "$1", "(x", "\\", "/stop", "é😀", '"a"', "a:b", "__proto__");

test("a command gives back its arguments as typed, whatever its case and spacing", () => {
  const typed = fc.constantFrom(...SLASH_COMMANDS).chain(({ name, takes }) => {
    const slots = takes?.split(" ") ?? [];
    const phrase = fc.tuple(word, space, word).map((parts) => parts.join(""));
    const args = fc.tuple(...slots.map((_, index) => (index === slots.length - 1 ? fc.oneof(word, phrase) : word)));
    return fc.record({ name: fc.constant(name), spelt: fc.mixedCase(fc.constant(name)), args });
  });
  const holds = fc.property(typed, space, edge, ({ name, spelt, args }, gap, around) => {
    expect(parseSlash(`${around}/${[...spelt.split(" "), ...args].join(gap)}${around}`)).toEqual({ name, args });
  });
  fc.assert(holds, seeded);
});

test("any line is text, a call that reads the same when written out, or a misuse that shows the way", () => {
  const piece = fc.oneof(
    fc.constantFrom(...WORDS, ":", "/", "constructor"),
    space,
    word,
    fc.string({ unit: "binary" }),
  );
  const holds = fc.property(fc.constantFrom("", "exit", ...WORDS), fc.array(piece), (head, pieces) => {
    const line = `/${head}${pieces.join("")}`;
    let call: ReturnType<typeof parseSlash>;
    try {
      call = parseSlash(line);
    } catch (error) {
      expect(error).toMatchObject({ ...misuse(""), message: expect.stringMatching(/^Usage: \/|\/help lists them/) });
      return;
    }
    expect(call !== undefined).toBe(isSlashCommand(line));
    if (call) expect(parseSlash(`/${[call.name, ...call.args].join(" ")}`)).toEqual(call);
  });
  fc.assert(holds, seeded);
});
