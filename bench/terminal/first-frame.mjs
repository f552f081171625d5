// From the start of the process to the first frame, beside a node that does nothing.
import { spawnSync } from "node:child_process";
import { median } from "../statistics.mjs";
import { withChat } from "./pty.mjs";
import { createWorld, HOSTED } from "./world.mjs";

const ROUNDS = 9;

export async function measureFirstFrame(setup) {
  const [local, hosted] = [createWorld(setup), createWorld(setup, HOSTED)];
  const firstFrame = (world) => withChat(world, {}, (chat) => chat.firstFrameMs);
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push([bareStart(local), await firstFrame(local), await firstFrame(hosted)]);
  const [bareMs, localMs, hostedMs] = rounds[0].map((_, column) => median(rounds.map((round) => round[column])));
  return { bareMs, localMs, hostedMs };
}

function bareStart(world) {
  const startedAt = performance.now();
  spawnSync(process.execPath, ["-e", ""], { ...world, stdio: "ignore" });
  return performance.now() - startedAt;
}
