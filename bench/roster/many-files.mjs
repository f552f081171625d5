// The first frame of a workspace with many agent files, or skills and commands, beside one with none.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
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

export const agentPath = (number) => `.claude/agents/specialist-${number}.md`;
export const skillPath = (number) =>
  number % 2 === 0 ? `.claude/skills/specialist-${number}/SKILL.md` : `.claude/commands/specialist-${number}.md`;

export async function measureManyFiles(setup, pathOf) {
  const [bare, crowded] = [createWorld(setup), createWorld(setup)];
  for (const number of range(FILE_COUNT)) {
    const path = join(crowded.cwd, pathOf(number));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, agentFile(number));
  }

  const firstFrame = (world) => withChat(world, {}, (chat) => chat.firstFrameMs);
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push([await firstFrame(bare), await firstFrame(crowded)]);
  return {
    bareMs: median(rounds.map(([without]) => without)),
    crowdedMs: median(rounds.map(([, withFiles]) => withFiles)),
    ratio: median(rounds.map(([without, withFiles]) => withFiles / without)),
  };
}
