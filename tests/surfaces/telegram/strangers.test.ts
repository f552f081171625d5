import { expect, test, vi } from "vitest";
import { AccessControl } from "../../../src/surfaces/telegram/access.ts";
import { openBot } from "../../support/telegram/bot.ts";
import { USER } from "../../support/telegram/fake.mjs";
import { eventually } from "../../support/wait.ts";
import { calling } from "../../support/wired.ts";

const STRANGER = 666;
const GROUP = -100;

test("no stranger is heard: in private, in a group, by a button, an edit or a forward", async () => {
  const bot = await openBot({ on: { go: calling(["run_command", { command: "touch made" }]) } });
  bot.write("go", { chat: GROUP });
  const approval = await bot.hears("needs your approval");
  bot.press(approval, "Yes, once", STRANGER);
  bot.write("yes", { chat: GROUP, from: STRANGER, reply_to_message: approval });
  bot.write("SMUGGLED", { from: STRANGER });
  bot.write("SMUGGLED", { from: STRANGER, forward_origin: { type: "user", sender_user: { id: USER } } });
  bot.push({
    edited_message: { message_id: 1, from: { id: USER }, chat: { id: USER, type: "private" }, text: "SMUGGLED" },
  });
  bot.write("/bg touch made", { forward_origin: { type: "user", sender_user: { id: STRANGER } } });
  await bot.hears("forwarded message");
  bot.press(approval, "No");
  await bot.told("main", "The user said no");
  expect(JSON.stringify(bot.world.server.requests)).not.toContain("SMUGGLED");
  expect(() => bot.world.read("made")).toThrow("ENOENT");
  expect(bot.messages.filter(({ chat }) => chat.id === STRANGER)).toEqual([]);
  expect(bot.run.stderr).toContain("user 666");
});

test("a pairing code lets one user in, for good, but not one who has been guessing", async () => {
  const bot = await openBot({}, { allowUsers: [] });
  const code = await eventually(() => /Pairing code: (\w+)/.exec(bot.run.stdout)?.[1]);
  for (const guess of ["AAAAAAAA", "BBBBBBBB", "CCCCCCCC", "DDDDDDDD", "EEEEEEEE", code])
    bot.write(guess, { from: STRANGER });
  bot.write(`/start ${code.toLowerCase()}`);
  bot.write(code, { from: 8 });
  await bot.hears("Write what you want");
  await bot.kill();
  const again = bot.launch();
  bot.write("SMUGGLED", { from: 8 });
  bot.write("hello");
  await bot.hears("Noted.");
  expect(new Set(bot.messages.map(({ chat }) => chat.id))).toEqual(new Set([USER]));
  expect(again.stdout).not.toContain("Pairing code");
});

test("a code is void after ten minutes, and after a hundred guesses by anybody", ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  function open() {
    const said: string[] = [];
    const access = new AccessControl({
      allowUsers: [],
      store: { paired: [] },
      say: (text) => said.push(text),
      warn() {},
    });
    const sends = (id: number, text = said[0].slice(-8)) =>
      access.admit({ message: { from: { id, first_name: "" }, chat: { type: "private" }, text } });
    return sends;
  }
  const [fresh, old, guessed] = [open(), open(), open()];
  for (let id = 100; id < 200; id++) guessed(id, "AAAAAAAA");
  expect([fresh(1), guessed(1)]).toEqual([true, false]);
  vi.advanceTimersByTime(601_000);
  expect(old(1)).toBe(false);
});
