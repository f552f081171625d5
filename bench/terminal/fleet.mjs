// Typing while the sub-agents stream, in the chat and in the viewer of one, and then the quiet after them.
import { setTimeout as sleep } from "node:timers/promises";
import { ANSWER, PROMPT, range } from "../workload.mjs";
import { measureEcho } from "./echo.mjs";
import { idleMeter } from "./idle.mjs";
import { withChat } from "./pty.mjs";
import { AGENT_COUNT, DELTAS_PER_SECOND } from "./workload.mjs";
import { createWorld } from "./world.mjs";

const LINES_TYPED = 2;
const START_TIMEOUT_MS = 30_000;
const LEAST_SHARE_OF_RATE = 0.8;
const ALL_RUNNING = `${AGENT_COUNT}/${AGENT_COUNT} agents`;
/** The token count in the first row of the fleet list, and the viewer's latest heading. */
const [FIRST_ROW, LATEST_FINDING] = [/^ +1 .* writing .* (\S+) tokens$/m, /.*Finding (\d+)/s];

export function measureFleet(setup) {
  const { server, scratch } = setup;
  const idle = idleMeter(scratch);
  return withChat(createWorld(setup), { nodeArgs: idle.nodeArgs }, async (chat) => {
    chat.send(PROMPT);
    await allStreaming(server);
    const inChat = await echoWhileStreaming(chat, server, FIRST_ROW);
    chat.type("1");
    await chat.shows("─ Steer ");
    const inViewer = await echoWhileStreaming(chat, server, LATEST_FINDING);
    chat.type("\x1b");
    await server.ask("finish");
    await chat.shows(ANSWER);
    return { inChat, inViewer, idlePercent: await idle.measure(chat) };
  });
}

async function allStreaming(server) {
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (Object.keys((await server.ask("state")).streams).length < AGENT_COUNT) {
    if (Date.now() > deadline) throw new Error(`The ${AGENT_COUNT} sub-agents never streamed at once`);
    await sleep(20);
  }
}

async function echoWhileStreaming(chat, server, progress) {
  const look = async () => {
    await chat.shows(progress);
    return { shown: progress.exec(chat.screen())?.[1], at: performance.now(), ...(await server.ask("state")) };
  };
  const before = await look();
  const echo = await measureEcho(chat, LINES_TYPED);
  const after = await look();

  const least = ((after.at - before.at) / 1000) * DELTAS_PER_SECOND * LEAST_SHARE_OF_RATE;
  const streaming = range(AGENT_COUNT).filter((part) => after.streams[part] - before.streams[part] >= least).length;
  if (streaming < AGENT_COUNT) throw new Error(`Only ${streaming} of ${AGENT_COUNT} sub-agents streamed throughout`);
  if (after.shown === before.shown) throw new Error(`The screen did not follow the streams:\n${chat.screen()}`);
  await chat.shows(ALL_RUNNING);
  return echo;
}
