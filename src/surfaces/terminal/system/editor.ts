// Runs the user's own editor on a text.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "../../../util/index.ts";
import type { Screen } from "../tty/screen.ts";

const NOT_FOUND = 127;

/** Resolves with the text as it was saved. */
export async function edit(screen: Screen, text: string): Promise<string> {
  const editor = process.env.VISUAL?.trim() || process.env.EDITOR?.trim();
  if (!editor)
    throw new Error('No editor is set. Start Flotilla with VISUAL or EDITOR set, as in EDITOR="code --wait".');
  const folder = mkdtempSync(join(tmpdir(), "flotilla-draft-"));
  const file = join(folder, "message.md");
  writeFileSync(file, text);
  const failure = await screen.handOver("Waiting for your editor to close the file…", () => run(editor, file));
  const saved = attempt(() => readFileSync(file, "utf8").replace(/\r?\n$/, ""));
  const failed = `Your editor (${editor}) ${failure ?? "removed the file"}. The draft is unchanged.`;
  if (failure && saved && saved !== text) throw new Error(`${failed} What you saved is in ${file}`);
  rmSync(folder, { recursive: true, force: true });
  if (failure || saved === undefined) throw new Error(failed);
  return saved;
}

/** Resolves with what went wrong, if anything. As for git, the setting is a line for the shell. */
async function run(editor: string, file: string): Promise<string | undefined> {
  const child =
    process.platform === "win32"
      ? spawn(`${editor} "${file}"`, { shell: true, stdio: "inherit" })
      : spawn("/bin/sh", ["-c", `${editor} "$@"`, "sh", file], { stdio: "inherit" });
  await once(child, "exit");
  if (child.signalCode) return `was ended by ${child.signalCode}`;
  if (child.exitCode === NOT_FOUND) return "was not found: check VISUAL and EDITOR";
  return child.exitCode === 0 ? undefined : `ended with exit code ${child.exitCode}`;
}
