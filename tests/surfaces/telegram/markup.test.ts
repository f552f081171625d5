import fc from "fast-check";
import { expect, test } from "vitest";
import { partsOf } from "../../../src/surfaces/telegram/markup/parts.ts";
import { spansOf } from "../../../src/surfaces/telegram/markup/spans.ts";
import { textOfHtml } from "../../support/telegram/html.mjs";

const htmlOf = (markdown: string) => partsOf(spansOf(markdown));

test.each([
  ["# Plan\n\n**bold _both_** ~~no~~ `a<b`", "<b>Plan</b>\n\n<b>bold <i>both</i></b> <s>no</s> <code>a&lt;b</code>"],
  ["**see `x`**", "<b>see </b><code>x</code>"],
  ["- one\n  1. two\n- [x] done", "• one\n   1. two\n☑ done"],
  ["```ts\nif (a && b) {}\n```", '<pre><code class="language-ts">if (a &amp;&amp; b) {}</code></pre>'],
  ["> a\n> > b", "<blockquote>a\n\nb</blockquote>"],
  ["| a | b |\n|-|-|\n| **long** | [c](http://c.test) |", "<pre>a     b\nlong  c (http://c.test)</pre>"],
  [
    '[x](https://a.test/?a=1&b="2") [y](javascript:alert(1))',
    '<a href="https://a.test/?a=1&amp;b=&quot;2&quot;">x</a> y (javascript:alert(1))',
  ],
  [
    "<b>open <script>x</script> &amp; <tg-emoji>",
    "&lt;b&gt;open &lt;script&gt;x&lt;/script&gt; &amp; &lt;tg-emoji&gt;",
  ],
])("%j is turned into Telegram's HTML", (markdown, html) => {
  expect(htmlOf(markdown)).toEqual([html]);
});

test("long code is split between its lines, and is code in every part", () => {
  const lines = Array.from({ length: 900 }, (_, index) => `line(${index});`);
  const parts = htmlOf(`\`\`\`js\n${lines.join("\n")}\n\`\`\``);
  expect(parts).toHaveLength(3);
  for (const part of parts) expect(part).toMatch(/^<pre><code class="language-js">line[\s\S]*;\n?<\/code><\/pre>$/);
  expect(parts.map(textOfHtml).join("")).toBe(lines.join("\n"));
});

test("nesting deeper than the stack still arrives", () => {
  expect(
    htmlOf(`${"> ".repeat(20_000)}deep`)
      .map(textOfHtml)
      .join(""),
  ).toContain("deep");
});

const MARKS = [
  "**",
  "*",
  "_",
  "~~",
  "`",
  "```",
  "\n```js\n",
  "\n",
  "\n\n",
  " ",
  "\n    ",
  "\n> ",
  "\n- ",
  "\n1. ",
  "\n# ",
  "\n---\n",
  "[",
  "]",
  "](https://a.test/?a&b)",
  "![",
  "(",
  ")",
  "|",
  "\n|a|b|\n|-|-|\n|",
  "<",
  ">",
  "<b>",
  "</i>",
  "<!--",
  "&",
  "&lt;",
  "\\",
  '"',
  "\ud83d",
  "\0",
  "\r\n",
  "😀".repeat(1500),
  "&".repeat(900),
  "x ".repeat(1500),
];
const piece = fc.oneof(fc.constantFrom(...MARKS), fc.constant("WORD"));
const wordsIn = (text: string) => text.match(/[\u4e00-\u4eff]|😀/gu)?.join("") ?? "";

test("any Markdown gives valid parts, and loses no text", () => {
  const holds = fc.property(fc.array(piece, { maxLength: 40, size: "max" }), (given) => {
    const pieces = given.map((each, index) => (each === "WORD" ? String.fromCharCode(0x4e00 + index) : each));
    const texts = htmlOf(pieces.join("")).map(textOfHtml);
    for (const text of texts)
      expect([text.trim().length > 0, text.length <= 4096, text.isWellFormed()]).toEqual([true, true, true]);
    expect(wordsIn(texts.join(""))).toBe(wordsIn(pieces.join("")));
  });
  fc.assert(holds, { seed: 13, numRuns: 1500 });
});
