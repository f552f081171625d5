import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fleetOf } from "../../support/chat.ts";
import { count } from "../../support/library.ts";
import { botWorld, openBot } from "../../support/telegram/bot.ts";
import { TOKEN } from "../../support/telegram/fake.mjs";
import { openTerminal } from "../../support/terminal.ts";
import { eventually, held } from "../../support/wait.ts";

test("after a kill the work goes on, no update is handled twice, and no answer is lost", async () => {
  const slow = held({ text: "FINISHED" });
  const bot = await botWorld({ on: { hello: fleetOf(1) }, scripts: { w: [slow] } });
  // Telegram never learns that the updates arrived, and takes no message.
  bot.telegram.fault = (method, { offset }) => (offset || method === "sendMessage" ? "stall" : undefined);
  bot.write("/bg echo once >> log");
  bot.write("hello");
  bot.launch();
  await eventually(() => bot.world.read(join(bot.world.home, ".flotilla/telegram/4242.json")).includes("Noted."));
  await slow.reached;
  await bot.kill();

  bot.telegram.fault = () => undefined;
  slow.release();
  bot.launch();
  const times = (text: string) => bot.messages.filter((message) => message.text.startsWith(text)).length;
  await eventually(() => times("Noted.") === 2);
  expect([times("Started job"), times("✅ a1"), bot.world.read("log")]).toEqual([1, 1, "once\n"]);
  expect(count(bot.from("main").at(-1).told, "hello")).toBe(1);
});

test("an answer that was given while the bot was down is sent when it is back", async () => {
  const bot = await openBot({ on: { later: { text: "From the terminal." } } });
  bot.write("hello");
  await bot.hears("Noted.");
  bot.run.child.kill("SIGINT");
  expect((await bot.run.exited).code).toBe(0);
  await bot.world.json("-c", "later");
  bot.launch();
  await bot.hears("From the terminal.");
});

test("while the model is down the chat is told why, once, and then gets its answer", async () => {
  const bot = await openBot({ on: { again: { text: "Back." } } });
  bot.write("hello");
  await bot.hears("Noted.");
  await bot.world.server.down();
  bot.write("again");
  await bot.hears(/waiting for local\/big to come back/);
  await bot.world.server.up();
  await bot.hears("Back.");
  expect(bot.messages.filter(({ text }) => text.includes("to come back"))).toHaveLength(1);
});

test("a bot file in format 1 still loads: its user is heard, and its unsent message is sent", async () => {
  const bot = await botWorld({}, { allowUsers: [] });
  const stored = readFileSync(new URL("../../fixtures/telegram-1.json", import.meta.url), "utf8");
  bot.world.write(join(bot.world.home, ".flotilla/telegram/4242.json"), stored);
  // The file knows the numbers of its own run's updates.
  bot.telegram.skipTo(JSON.parse(stored).offset.id);
  const run = bot.launch();
  bot.write("/new");
  await bot.hears("Started session");
  expect((await bot.hears("Unsent")).html).toBe("<b>Unsent</b> answer.");
  expect(run.stdout).not.toContain("Pairing code");
});

test("an outage, a flood limit, refused markup and a block each delay a message, and lose none", async () => {
  const bot = await botWorld({ on: { hello: { text: "**Ahoy.**" } } });
  const faults = [
    "drop",
    [429, "Too Many Requests: retry after 1", { retry_after: 1 }],
    [403, "Forbidden: bot was blocked by the user"],
    [400, "Bad Request: can't parse entities"],
  ];
  bot.telegram.fault = (method) => (method === "sendMessage" ? faults.shift() : undefined);
  const run = bot.launch();
  bot.write("hello");
  await eventually(() => run.stderr.includes("blocked by the user"));
  expect(run.stderr).toMatch(/cannot be reached \(ECONNRESET\)/);
  bot.write("again");
  await bot.hears("Noted.");
  expect(bot.messages.map(({ html }) => html)).toEqual(["Ahoy.", "Noted."]);
});

test("a webhook is named, and is removed only when asked", async () => {
  const bot = await botWorld();
  bot.telegram.webhook = "https://example.test/hook";
  bot.write("hello");
  expect(await bot.launch().exited).toMatchObject({ code: 2, stderr: expect.stringContaining("--delete-webhook") });
  bot.launch("--delete-webhook");
  await bot.hears("Noted.");
});

test("a second bot on this machine is refused, and another poller is named", async () => {
  const bot = await openBot();
  await eventually(() => bot.telegram.menu.length > 0);
  expect(await bot.launch().exited).toMatchObject({ code: 1, stderr: expect.stringContaining("already running") });
  void fetch(`${bot.url}/bot${TOKEN}/getUpdates`, { method: "POST", body: '{"timeout":0}' });
  await eventually(() => bot.run.stderr.includes("Another program is taking"));
  bot.write("hello");
  await bot.hears("Noted.");
});

test("a wrong token is said plainly, and with none the way to get one", async () => {
  const wrong = await botWorld({}, { token: "1:SECRET-but-wrong" });
  expect(await wrong.launch().exited).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("does not accept the bot token"),
  });
  const none = await botWorld({}, { token: undefined });
  expect(await none.launch().exited).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("/newbot to @BotFather"),
  });

  const terminal = openTerminal(none.world, ["telegram"]);
  await terminal.shows("Paste the token");
  terminal.type("1:wrong\r");
  await terminal.shows("does not accept");
  terminal.type(`${TOKEN}\r`);
  await terminal.shows("@fleet_bot is running");
  expect([
    terminal.all().includes("SECRET"),
    none.world.read(join(none.world.home, ".flotilla/config.yaml")).includes(TOKEN),
  ]).toEqual([false, true]);
});
