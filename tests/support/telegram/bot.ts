// Runs `flotilla telegram` against the fake, with a main agent that reacts to words.

import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { type ChatOptions, reactingTo } from "../chat.ts";
import { openWorld } from "../cli.ts";
import { eventually, never } from "../wait.ts";
import { startTelegram, TOKEN, USER } from "./fake.mjs";

interface BotOptions extends ChatOptions {
  /** How many times as fast as the real Telegram the fake takes messages, and the bot sends them. */
  speed?: number;
}

/** The test fails if the bot breaks one of Telegram's rules, or shows its token. */
export async function botWorld({ on, speed = 5, ...options }: BotOptions = {}, telegramSettings = {}) {
  const telegram = await startTelegram({ speed });
  const world = await openWorld({
    ...options,
    scripts: { main: reactingTo(on), w: never, ...options.scripts },
    settings: {
      subagents: { maxConcurrent: 12 },
      telegram: { token: TOKEN, apiRoot: telegram.url, allowUsers: [USER], ...telegramSettings },
      ...options.settings,
    },
  });
  const runs = [];
  onTestFinished(() => {
    telegram.close();
    expect([telegram.violations, world.server.violations]).toEqual([[], []]);
    expect(JSON.stringify([runs.map(({ stdout, stderr }) => stdout + stderr), telegram.messages])).not.toContain(
      "SECRET",
    );
  });

  function launch(...flags: string[]) {
    telegram.forgetPace();
    runs.push(world.start(["telegram", ...flags], { speed }));
    return runs.at(-1);
  }

  async function kill() {
    runs.at(-1).child.kill("SIGKILL");
    await runs.at(-1).exited;
  }

  const { from, told } = world;
  const hears = (pattern: string | RegExp) =>
    eventually(() => telegram.messages.findLast(({ text }) => text.match(pattern)), 40_000);
  const toast = (text: string) => eventually(() => telegram.toasts.find((each) => each.includes(text)));
  /** No person replies sooner than the bot learns which message it has sent. */
  async function reply(to: { message_id: number }, text: string) {
    const file = join(world.home, ".flotilla/telegram/4242.json");
    await eventually(() => world.read(file).includes(`"messageId":${to.message_id}`));
    telegram.write(text, { reply_to_message: to });
  }
  return { ...telegram, reply, telegram, world, launch, kill, from, told, hears, toast };
}

export async function openBot(options?: BotOptions, telegramSettings?: object) {
  const bot = await botWorld(options, telegramSettings);
  return { ...bot, run: bot.launch() };
}
