import { expect, test } from "vitest";
import { openBot } from "../../support/telegram/bot.ts";
import { eventually } from "../../support/wait.ts";
import { calling, mapping, names } from "../../support/wired.ts";

test("a map is one edited message, tells of its pause once across a restart, and ends with its table", async () => {
  let isBroken = true;
  const bot = await openBot({
    on: { go: calling(mapping(["ok", ...names("bad", 14)], { output: "rows.csv" })) },
    scripts: { ok: [{ text: "fine" }], bad: () => (isBroken ? { refusal: "<b>NOT-THIS" } : { text: "mended" }) },
    settings: { subagents: { maxConcurrent: 1 } },
  });
  bot.write("go");
  const pause = await bot.hears(/m1 paused.*\n10 items failed in a row.*<b>NOT-THIS/);
  const progress = await bot.hears(/░ \d+\/15/);
  await eventually(() =>
    bot.world.read(`${bot.world.home}/.flotilla/telegram/4242.json`).match(/"outbox":\[\].*"progress":.*"messageId"/),
  );
  await bot.kill();
  bot.launch();

  bot.press(pause, "Show failures");
  expect((await bot.hears("m1.10 bad10")).text).not.toContain("m1.0 ");
  isBroken = false;
  bot.press(pause, "Retry");
  await bot.hears(/m1 completed.*\n15 completed\nRows: rows.csv/);
  await eventually(() => progress.text.includes("█ 15/15"));
  expect(bot.messages.filter(({ text }) => /m1 paused.*\n10 items/.test(text))).toEqual([pause]);
  expect(bot.messages.filter(({ text }) => /\d\/15|m1\.\d/.test(text))).toHaveLength(2);
});
