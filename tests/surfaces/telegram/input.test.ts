import sharp from "sharp";
import { expect, test } from "vitest";
import { openBot } from "../../support/telegram/bot.ts";
import { calling } from "../../support/wired.ts";

const paragraph = (text: unknown) => ({ type: "paragraph", text });
const rich = (...blocks: object[]) => ({ rich_message: { blocks } });

test("a rich message is read as its text and files, and can be a command or an answer", async () => {
  const bot = await openBot({ on: { ask: calling(["ask_user", { question: "Which port?" }]) } });
  bot.write(
    undefined,
    rich(
      { type: "heading", size: 2, text: "Plan" },
      paragraph(["Read ", { type: "url", text: { type: "bold", text: "this" }, url: "https://example.com/a" }]),
      { type: "list", items: [{ label: "1.", has_checkbox: true, blocks: [paragraph("first")] }] },
      { type: "pre", language: "md", text: "```" },
      { type: "table", cells: [[{ text: "key", is_header: true }], [{ text: "a|b" }]] },
      { type: "blockquote", blocks: [{ type: "newer", text: "kept" }] },
      { type: "details", summary: "More", blocks: [{ type: "document", document: { file_id: bot.upload("data") } }] },
    ),
  );
  await bot.told(
    "main",
    '## Plan\n\nRead [this](https://example.com/a)\n\n1. [ ] first\n\n````md\n```\n````\n\n| key |\n| --- |\n| a\\|b |\n\n> kept\n\nMore\n\nI sent a file, which is now "file"',
  );
  expect(bot.world.read("file")).toBe("data");
  const photo = await sharp({ create: { width: 8, height: 6, channels: 3, background: "teal" } })
    .jpeg()
    .toBuffer();
  bot.write(undefined, { photo: [{ file_id: bot.upload(photo) }], caption: "Look" });
  await bot.told("main", "[Image: photo.jpg, 8×6]");
  bot.write("ask");
  await bot.hears("Which port");
  bot.write(undefined, rich(paragraph({ type: "bot_command", text: "/start", bot_command: "start" })));
  await bot.hears("Write what you want done");
  bot.write(undefined, rich(paragraph({ type: "bold", text: "eighty" })));
  await bot.told("main", "eighty");
});

test("/help lists the user's own commands, and each spelling runs one", async () => {
  const names = ["stop-server", "git/push", "3d", "agents-stop"];
  const files = names.map((name) => [
    `.claude/commands/${name}.md`,
    `---\ndescription: Does <it>\n---\nDo ${name}: $ARGUMENTS`,
  ]);
  const bot = await openBot({ speed: 60, files: Object.fromEntries(files) });
  bot.write("/help");
  const { html } = await bot.hears("Your skills and commands");
  for (const text of ["/stop_server · Does &lt;it&gt;", "/git_push ", "/3d ", "<code>/agents-stop</code>"])
    expect(html).toContain(text);
  bot.write("/stop-server@other_bot never");
  for (const [typed, heard] of [
    ["/stop-server a", "stop-server: a"],
    ["/stop_server@fleet_bot b", "stop-server: b"],
    ["/git:push@fleet_bot c", "git/push: c"],
    ["/git_push d", "git/push: d"],
    ["/3d e", "3d: e"],
    ["/agents-stop f", "agents-stop: f"],
  ]) {
    bot.write(typed);
    expect((await bot.told("main", `Do ${heard}`)).told).not.toContain("stop-server: never");
  }
});
