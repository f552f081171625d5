import { expect, test } from "vitest";
import { SLASH_COMMANDS } from "../../../src/protocol/index.ts";
import { fleetOf, openChat } from "../../support/chat.ts";
import { stored } from "../../support/journal.ts";
import { botWorld, openBot } from "../../support/telegram/bot.ts";
import { TOKEN } from "../../support/telegram/fake.mjs";
import { eventually, held, never } from "../../support/wait.ts";
import { calling, inTurn } from "../../support/wired.ts";

test("progress is one message, an ending has its buttons, and a reply reaches the agent", async () => {
  const first = held({ text: `**Found** it. ${"More. ".repeat(200)}THE-END` });
  const bot = await openBot({ scripts: { w: [first, { text: "Second." }, { text: "Third." }] } });
  bot.write("/bg@fleet_bot: @@w look around");
  const started = await bot.hears("Started a1");
  const progress = await bot.hears("Fleet: 1 running");
  first.release();
  const ending = await bot.hears("a1 completed");
  expect(ending.text).not.toContain("THE-END");
  bot.press(ending, "Read in full");
  expect((await bot.hears("THE-END")).html).toContain("<b>Found</b>");
  await eventually(() => progress.text.startsWith("Fleet: 1 completed"));
  expect(bot.messages.filter(({ text }) => text.startsWith("Fleet"))).toEqual([progress]);

  await bot.reply(started, "and the docs");
  await bot.told("w", "and the docs");
  bot.press(ending, "Resume");
  await bot.toast("already been resumed");
});

test("a reply steers a live agent, /halt stops it, and its button resumes it", async () => {
  const step = held(calling(["list_dir", {}]));
  const bot = await openBot({ scripts: { w: inTurn(step, never, { text: "FINISHED" }) } });
  bot.write("/bg_task @@w work");
  await bot.reply(await bot.hears("Started a1"), "only the tests");
  await bot.hears("a1 will read it");
  step.release();
  await bot.told("w", "only the tests");
  bot.write("/halt");
  bot.press(await bot.hears("a1 stopped"), "Resume");
  await bot.hears("FINISHED");
});

test("many endings share messages, and a command's answer goes ahead of them", async () => {
  // At Telegram's real pace, which also checks that the bot keeps to it.
  const bot = await openBot({ speed: 1, on: { go: fleetOf(24) }, scripts: { w: [{ text: "ok" }] } });
  bot.write("go");
  await bot.hears(/a\d+ completed/);
  bot.write("/mode");
  const endingsIn = (messages) => messages.flatMap(({ text }) => text.match(/a\d+(?= completed)/g) ?? []);
  await eventually(() => endingsIn(bot.messages).length >= 24);
  expect(new Set(endingsIn(bot.messages)).size).toBe(24);
  expect(endingsIn(bot.messages.slice(bot.messages.indexOf(await bot.hears("Mode: off"))))).not.toEqual([]);
});

test("questions and approvals are buttons that name the agent, and take free text", async () => {
  const long = "Redis, ".repeat(30);
  const w = [
    calling(["ask_user", { question: "Which store?", options: ["Postgres", long] }]),
    calling(["ask_user", { question: "Which port?" }]),
    calling(["run_command", { command: "touch '<b>'" }]),
    { text: "done" },
  ];
  const bot = await openBot({ on: { go: fleetOf(1) }, scripts: { w } });
  bot.write("go");
  const question = { ...(await bot.hears(/a1 .*asks\nWhich store/)) };
  bot.press(question, "Redis");
  await bot.told("w1", long.trim());
  bot.press(question, "Postgres");
  await bot.toast("Already answered: Redis");
  await bot.hears("Which port");
  bot.write("6379");
  await bot.told("w1", "6379");
  const approval = await bot.hears(/needs your approval[\s\S]*touch '<b>'/);
  await bot.reply(approval, "not there");
  await bot.told("w1", "The user said no: not there");
  await eventually(() => approval.buttons[0].text === "✓ not there");
});

test("the menu is the command table, and its commands cost no request", async () => {
  const bot = await openBot();
  bot.write("/agents_set_max@Fleet_Bot 3");
  bot.write("/halt@other_bot");
  bot.write("/agnts");
  bot.write("/reset");
  const confirmation = await bot.hears("clear the conversation");
  expect(bot.messages.slice(0, 2).map(({ text }) => text)).toEqual([
    "Up to 3 sub-agents now run at once.",
    expect.stringContaining("Did you mean /agents"),
  ]);
  bot.press(confirmation, "Yes");
  await bot.hears("conversation is cleared");
  bot.press(confirmation, "Yes");
  await bot.toast("has been used");
  expect(bot.world.server.requests).toEqual([]);
  expect(bot.telegram.menu).toHaveLength(SLASH_COMMANDS.length - 1);
  bot.write("/bg echo from-the-shell");
  await bot.hears(/exit code 0.*\nfrom-the-shell/);
});

test("a file that is sent lands in the workspace, and a document that is written comes as a file", async () => {
  const writing = calling(
    ["create_file", { path: "out/my report.md", content: "# Tides" }],
    ["create_file", { path: "a.js", content: "1" }],
  );
  const bot = await openBot({ on: { "in the workspace.": writing }, files: { "notes.txt": "mine" } });
  bot.sendFile("../../notes.txt", "theirs", { caption: "sum it up" });
  await bot.told("main", '"notes-2.txt"');
  expect([bot.world.read("notes.txt"), bot.world.read("notes-2.txt")]).toEqual(["mine", "theirs"]);
  bot.write(undefined, { document: { file_id: "big", file_size: 30_000_000 } });
  await bot.hears("up to 20 MB");
  await eventually(() => bot.messages.some(({ file }) => file));
  expect(bot.messages.flatMap(({ file }) => file ?? [])).toMatchObject([{ name: "my_report.md", content: "# Tides" }]);
});

test("/attach joins a session that is live in a terminal, and a question closes on both", async () => {
  const { telegram, hears } = await botWorld();
  const settings = { telegram: { token: TOKEN, apiRoot: telegram.url, allowUsers: ["7"] } };
  const chat = await openChat({
    on: { go: calling(["ask_user", { question: "Sure?", options: ["Yes", "No"] }]) },
    settings,
  });
  await chat.send("go");
  await chat.shows("Sure?");
  chat.world.start(["telegram"]);
  telegram.write(`/attach ${stored(chat.world.home, "session_started")[0].sessionId.slice(0, 8)}`);
  telegram.press(await hears("Sure?"), "No");
  await chat.shows("Answer: No");
  await hears("Noted.");
});
