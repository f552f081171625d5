// The bot against the tests' strict fake of Telegram, while a large fleet ends at once.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { startTelegram, TOKEN, USER } from "../../tests/support/telegram/fake.mjs";
import { CLI } from "../environment.mjs";
import { withServer } from "../scratch.mjs";
import { check, show } from "../targets.mjs";
import { createWorld, LOCAL } from "../terminal/world.mjs";
import { PROMPT } from "../workload.mjs";

const AGENT_COUNT = 48;
const PATIENCE_MS = 60_000;

export const checkTelegram = () => withServer(new URL("server.mjs", import.meta.url), measure, [AGENT_COUNT]);

async function measure(setup) {
  const telegram = await startTelegram();
  const subagents = { maxConcurrent: AGENT_COUNT + 1, maxPerTurn: AGENT_COUNT + 1 };
  const world = createWorld(setup, LOCAL, {
    subagents,
    telegram: { token: TOKEN, apiRoot: telegram.url, allowUsers: [USER] },
  });
  const bot = spawn(process.execPath, [CLI, "telegram"], { ...world, stdio: ["ignore", "ignore", "inherit"] });
  const endings = () =>
    new Set(telegram.messages.flatMap(({ text }) => text.match(/a\d+(?= (completed|stopped))/g) ?? [])).size;
  try {
    console.error("Telegram: a fleet that ends at once");
    telegram.write(PROMPT);
    await until(() => endings() > 0);
    const firstAt = Date.now();
    await sleep(3000);
    const [sentAt, backlog] = [Date.now(), AGENT_COUNT - endings()];
    telegram.write("/halt");
    await until(() => telegram.messages.some(({ text }) => text.startsWith("Halted")));
    const answeredAt = Date.now();
    await until(() => endings() > AGENT_COUNT);
    return [
      check("Requests that Telegram refused, 429s included", telegram.violations.length, 0, 0),
      check(`Of ${AGENT_COUNT + 1} endings, not reported`, AGENT_COUNT + 1 - endings(), 0, 0),
      show("  from the first to the last, s", (Date.now() - firstAt) / 1000, 1),
      show("  messages in all", telegram.messages.length, 0),
      check(
        "From /halt until the last agent's request is cut, ms",
        (await setup.server.ask("state")).haltedAt - sentAt,
        1000,
        0,
      ),
      show("  until its answer, ms", answeredAt - sentAt, 0),
      show("  endings still to be reported then", backlog, 0),
    ];
  } finally {
    bot.kill();
    await once(bot, "exit");
    telegram.close();
  }
}

async function until(condition) {
  for (const deadline = Date.now() + PATIENCE_MS; !condition(); await sleep(10))
    if (Date.now() > deadline) throw new Error(`The bot never got to ${condition}`);
}
