// The build agent and write_section.

import { expect, test } from "vitest";
import { MODELS } from "../../support/cli.ts";
import { recordDelegation } from "../../support/crash-points.ts";
import { call, count, scratchFolders } from "../../support/library.ts";
import { editFile, openTools, readFile } from "../../support/tools.ts";
import { calling, openWired } from "../../support/wired.ts";

const section = (heading: string, content: string) => call("write_section", { path: "book.md", heading, content });
const chapters = (length: number) => Array.from({ length }, (_, index) => `## Chapter ${index + 1}`);

async function openBook(content?: string) {
  const driver = await openTools({ files: content === undefined ? {} : { "book.md": content } });
  return { ...driver, writer: driver.subAgent({ agent: "build" }) };
}

test("sections are appended in order, at their level, with no heading doubled", async () => {
  const { writer, read, use } = await openBook();
  await writer.useTogether(
    section("# Tides", ""),
    section("One", "## One\n\nFirst."),
    section("###Deep\ndown", "Second.\n\n"),
  );
  expect(read("book.md")).toBe("# Tides\n\n## One\n\nFirst.\n\n### Deep down\n\nSecond.\n");
  expect((await use(section("Mine", "x"))).text).toContain('no tool called "write_section"');
});

test("a fence with a language does not close the block that it stands in", async () => {
  const { writer, read } = await openBook();
  const code = "```\n```sh\n# a comment\n```";
  await writer.use(section("One", code));
  expect(read("book.md")).toBe(`## One\n\n${code}\n`);
});

test("a heading that is written again replaces its section, and no other", async () => {
  const { writer, read } = await openBook();
  await writer.useTogether(
    section("One", "Old.\n\n## Inner\n\n```\n## Two\n```"),
    section("### Sub", "Kept."),
    section("Two", "End."),
  );
  expect((await writer.use(section("One", "New."))).text).toMatch(/^Replaced/);
  expect(read("book.md")).toBe("## One\n\nNew.\n\n### Sub\n\nKept.\n\n## Two\n\nEnd.\n");
  expect((await writer.use(section("Two", "End."))).text).toContain("already has this section");
});

test("each chapter may have the same subheading, and an open fence hides no later one", async () => {
  const { writer, read } = await openBook();
  await writer.useTogether(
    ...[section("One", "```js\nopen"), section("### Exercises", "A."), section("Two", "")],
    ...[section("### Exercises", "B."), section("### Exercises", "C.")],
  );
  expect(read("book.md")).toBe("## One\n\n```js\nopen\n```\n\n### Exercises\n\nA.\n\n## Two\n\n### Exercises\n\nC.\n");
});

test("a document of the user's keeps its bytes, and a section of it is replaced only once it has been read", async () => {
  const { writer, read } = await openBook("\ufeff## Old\r\n\r\nMine.\r\n### Part\r\n## Last\r\n");
  await writer.use(section("New", "a\nb"));
  expect((await writer.use(section("Old", "Yours."))).text).toContain("you have not read it");
  await writer.use(readFile("book.md"));
  await writer.use(section("Old", "Yours."));
  expect(read("book.md")).toBe("\ufeff## Old\r\n\r\nYours.\r\n## Last\r\n\r\n## New\r\n\r\na\r\nb\r\n");
});

test("a section that another agent has edited is not replaced unseen", async () => {
  const { writer, use, read } = await openBook();
  await writer.use(section("One", "First."));
  await use(editFile("book.md", "First.", "First, fixed."));
  await writer.use(section("Two", "Second."));
  expect((await writer.use(section("One", "Again."))).text).toContain("the main agent");
  expect(read("book.md")).toContain("fixed");
});

test.each(Object.keys(MODELS))("on %s, finished sections leave the context, and the outline stays", async (wire) => {
  const next = () => count(world.read("book.md"), "## Chapter") + 1;
  function w() {
    if (next() > 30) return { text: "written" };
    const content = `Body of part ${next()}. `.repeat(400);
    return {
      reasoning: "On to the next.",
      text: next() === 1 ? "<outline>Say TIDEWAY, never channel.</outline>" : "Some musing. ".repeat(60),
      ...calling(["write_section", { path: "book.md", heading: `Chapter ${next()}`, content }]),
    };
  }
  const world = await openWired({
    wire,
    provider: { contextWindow: 8000 },
    files: { "book.md": "" },
    scripts: { w: (request) => (request.tools.length > 0 ? w() : { text: "notes" }) },
  });
  expect(await world.finish("w", { agent: "build" })).toMatchObject({ status: "completed", files: ["book.md"] });
  expect(world.read("book.md").match(/## .*/g)).toEqual(chapters(30));
  expect(world.eventsOf("compacted").length).toBeGreaterThan(0);
  for (const { bytes } of world.server.requests) expect(bytes).toBeLessThan(8000 * 5);
  expect(world.server.requests.at(-1).told).toMatch(/Say TIDEWAY[\s\S]*## Chapter 1; ## Chapter 2;/);
});

test("cut at any commit, it goes on with no section lost or doubled", async () => {
  const folders = scratchFolders();
  const { read } = folders;
  const scripts = { w: [...chapters(3).map((heading) => section(heading, `Text of ${heading}.`)), "written"] };
  const { crashPoints, goOn } = await recordDelegation(folders, scripts, { agent: "build", task: "@@w go" });
  const whole = read("book.md");
  expect(whole?.match(/^## .*/gm)).toEqual(chapters(3));
  for (const restore of crashPoints) {
    restore();
    expect([(await goOn())?.steps, read("book.md")]).toEqual([4, whole]);
  }
});
