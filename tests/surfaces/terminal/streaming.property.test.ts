import fc from "fast-check";
import { expect, test } from "vitest";
import { emptyFleet, transcriptOf } from "../../../src/protocol/index.ts";
import { Page } from "../../../src/surfaces/terminal/page/page.ts";

const BLOCKS = [
  "Some **words**.",
  "# Title",
  "- a\n- b",
  "```ts\nlet a = 1;\n\n  b();\n```",
  "~~~\n```\nx\n~~~",
  "> said",
  "1. one\n\n   more",
];

function drawn(text: string, cuts: number[]) {
  const view = { state: emptyFleet(), transcripts: {} };
  const page = new Page(view, "main", {});
  const transcript = transcriptOf(view.transcripts, "main");
  for (const cut of cuts.toSorted((a, b) => a - b)) {
    transcript.draft = text.slice(0, cut);
    page.settled(60);
  }
  transcript.draft = "";
  transcript.entries.push({ type: "said", text: text.trim() });
  return page.settled(60);
}

test("a reply looks the same however its stream was cut", () => {
  const reply = fc
    .array(fc.constantFrom(...BLOCKS), { minLength: 1, maxLength: 6 })
    .map((blocks) => `${blocks.join("\n\n")}\n`);
  fc.assert(
    fc.property(reply, fc.array(fc.nat(150), { maxLength: 30 }), (text, cuts) => {
      expect(drawn(text, cuts)).toEqual(drawn(text, []));
    }),
    { seed: 1, numRuns: 300 },
  );
});
