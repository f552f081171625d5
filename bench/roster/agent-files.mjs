// The first frame of a workspace with many agent files, beside one with none.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { median } from "../statistics.mjs";
import { withChat } from "../terminal/pty.mjs";
import { createWorld } from "../terminal/world.mjs";
import { range } from "../workload.mjs";

export const FILE_COUNT = 200;
const ROUNDS = 15;

const agentFile = (number) => `---
name: specialist-${number}
description: Use this agent for work in area ${number}. ${"It reviews designs, finds faults and proposes fixes. ".repeat(5)}
tools: Read, Write, Edit, Bash, Glob, Grep
model: inherit
---

${`## Checklist\n\n${"- Read the code that the change touches, and say what could go wrong in production.\n".repeat(8)}\n`.repeat(9)}`;

export async function measureAgentFiles(setup) {
  const [bare, crowded] = [createWorld(setup), createWorld(setup)];
  const folder = join(crowded.cwd, ".claude/agents");
  mkdirSync(folder, { recursive: true });
  for (const number of range(FILE_COUNT)) writeFileSync(join(folder, `specialist-${number}.md`), agentFile(number));

  const firstFrame = (world) => withChat(world, {}, (chat) => chat.firstFrameMs);
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push([await firstFrame(bare), await firstFrame(crowded)]);
  return {
    bareMs: median(rounds.map(([without]) => without)),
    crowdedMs: median(rounds.map(([, withFiles]) => withFiles)),
    ratio: median(rounds.map(([without, withFiles]) => withFiles / without)),
  };
}
