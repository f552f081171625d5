// Typing in a chat that has grown long, and in the same one reopened, each beside a fresh chat.
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../statistics.mjs";
import { range } from "../workload.mjs";
import { KEY_GAP_MS, measureEcho } from "./echo.mjs";
import { withChat } from "./pty.mjs";
import { answerFor, MESSAGE_COUNT, questionFor, TURN_COUNT } from "./workload.mjs";
import { createWorld } from "./world.mjs";

const REOPENINGS = 3;

export async function measureLongChat(setup) {
  const world = createWorld(setup);
  const reopen = (use) =>
    withChat(world, { args: ["-c"] }, (chat) => {
      if (!chat.screen().includes(answerFor(TURN_COUNT - 1))) throw new Error("-c did not reopen the long chat");
      return use(chat);
    });

  const live = await withChat(world, {}, async (chat) => {
    await grow(chat, setup.server);
    return echoBesideFresh(chat, setup);
  });
  const times = [];
  while (times.length < REOPENINGS) times.push(await reopen((chat) => chat.firstFrameMs));
  const reopened = await reopen((chat) => echoBesideFresh(chat, setup));
  return { live, reopened, reopenMs: median(times) };
}

async function grow(chat, server) {
  for (const turn of range(TURN_COUNT)) {
    chat.send(questionFor(turn));
    await chat.shows(answerFor(turn));
  }
  const { longestChat } = await server.ask("state");
  if (longestChat !== MESSAGE_COUNT) throw new Error(`The chat has ${longestChat} messages, not ${MESSAGE_COUNT}`);
}

// The two get their keys in turn, so that a busy spell on the machine falls on both.
function echoBesideFresh(chat, setup) {
  return withChat(createWorld(setup), {}, async (freshChat) => {
    const [long, fresh] = await Promise.all([
      measureEcho(chat, 1),
      sleep(KEY_GAP_MS / 2).then(() => measureEcho(freshChat, 1)),
    ]);
    return { long, fresh };
  });
}
