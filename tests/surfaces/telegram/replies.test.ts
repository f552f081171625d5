import { expect, test } from "vitest";
import { EDITING } from "../../support/changes.ts";
import { fleetOf } from "../../support/chat.ts";
import { botWorld, openBot } from "../../support/telegram/bot.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { calling, inTurn } from "../../support/wired.ts";

test("what was written before an approval arrived does not grant it", async () => {
  const bot = await botWorld({ on: { go: calling(["run_command", { command: "touch made" }]) } });
  bot.telegram.fault = (method) => method === "sendMessage" && [403, "Forbidden: bot was blocked by the user"];
  const run = bot.launch();
  bot.write("go");
  await eventually(() => run.stderr.includes("blocked by the user"));
  bot.telegram.fault = () => undefined;
  bot.write("yes");
  const approval = await bot.hears("needs your approval");
  // As if an outage had held it up.
  bot.write("always", { date: approval.date - 1 });
  bot.press(approval, "No");
  await bot.told("main", "The user said no");
  expect(() => bot.world.read("made")).toThrow("ENOENT");
});

test("an approval hides no part of a command behind a control code", async () => {
  const bot = await openBot({ on: { go: calling(["run_command", { command: "echo hi \u001b]; touch x #\u0007" }]) } });
  bot.write("go");
  expect((await bot.hears("needs your approval")).text).toContain("echo hi \\u{1b}]; touch x #\\u{7}");
});

test("a reply to the progress message steers its one agent, and /new retires that message", async () => {
  const step = held(calling(["list_dir", {}]));
  const bot = await openBot({ on: { go: fleetOf(1) }, scripts: { w: inTurn(step, never) } });
  bot.write("go");
  const progress = await bot.hears("Fleet: 1 running");
  await bot.reply(progress, "only the tests");
  await bot.hears("a1 will read it");
  step.release();
  await bot.told("w1", "only the tests");
  bot.write("/new");
  await eventually(() => progress.text.includes("the chat has left"));
});

test("/diff keeps its lines, a button of /rewind keeps to its message, and /fork moves the chat", async () => {
  const bot = await openBot({ ...EDITING, speed: 20 });
  const answers = (count: number) =>
    eventually(() => bot.messages.filter(({ text }) => text === "Noted.").length === count);
  bot.write("edit it");
  await answers(1);
  bot.write("/diff");
  await bot.hears("\n same\n-old\n\\+new");
  bot.write("/rewind");
  const turns = await bot.hears("before which message");
  bot.write("later");
  await answers(2);
  bot.write("/fork");
  const [, original] = /\/resume (\w+)/.exec((await bot.hears("a copy of the conversation")).text) ?? [];
  bot.write(`/resume ${original}`);
  await bot.hears("Moved to session");
  bot.press(turns, "edit it");
  bot.press(await bot.hears('Go back 2 turns, to before "edit it"'), "Conversation and files");
  await bot.hears(/Restored a\.txt.*Your message was:\nedit it/s);
  expect(bot.world.read("a.txt")).toContain("old");
  await answers(2);
});
