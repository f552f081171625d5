// The demo: a sample project, and a scripted model that leads a fleet through it.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import type { OpenOptions } from "../engine/index.ts";
import { FlotillaError } from "../protocol/index.ts";
import { messageOf } from "../util/index.ts";
import { COMMENT_COUNT, FEEDBACK_FILE, feedbackTable } from "./feedback.ts";
import { demoModel } from "./model.ts";
import { PROJECT, PROMPT, TEST_COMMAND } from "./project.ts";
import { SUB_AGENTS } from "./sub-agents.ts";

interface Demo {
  options: OpenOptions;
  prompt: string;
  remove(): void;
}

export function prepareDemo(): Demo {
  const root = temporaryFolder();
  const cwd = join(root, "ferry");
  for (const [name, text] of Object.entries({ ...PROJECT, [FEEDBACK_FILE]: feedbackTable() })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  return {
    prompt: PROMPT,
    options: {
      cwd,
      home: join(root, "home"),
      // None of the user's keys or settings, and the Node that is known to work.
      env: { HOME: root, PATH: [dirname(process.execPath), process.env.PATH ?? []].flat().join(delimiter) },
      model: { model: demoModel() },
      settings: {
        // The demo plays with no key press, so its map is not to ask for consent.
        subagents: { maxConcurrent: SUB_AGENTS.length, maxPerTurn: COMMENT_COUNT * 2 },
        permissions: { allow: [`run_command(${TEST_COMMAND})`] },
      },
    },
    remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }),
  };
}

function temporaryFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), "flotilla-demo-"));
  } catch (error) {
    throw new FlotillaError(
      "storage",
      `The demo has no temporary folder (${messageOf(error)}). Point TMPDIR at a writable one.`,
    );
  }
}
