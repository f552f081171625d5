#!/usr/bin/env node
// A strict fake for iTerm2's it2. Its panes are shells in windows of the tmux server that PANES names.
import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";

const { PANES, IT2_LOG, IT2_API, ITERM_SESSION_ID } = process.env;
const args = process.argv.slice(2);
const tmux = (...words) => execFileSync("tmux", ["-S", PANES, ...words], { encoding: "utf8" }).trim();
const after = (flag) => args[args.indexOf(flag) + 1];

function fail(code, message) {
  console.error(message);
  process.exit(code);
}

appendFileSync(IT2_LOG, `${args.join(" ")}\n`);
if (IT2_API === "off") fail(2, "Error: Not running inside iTerm2 or Python API not enabled.");
if (args[0] !== "session") fail(1, "No such command");
if (args[1] === "list") console.log("one session");
else if (!args.includes("-s")) fail(1, "This would act on the focused pane");
else if (args[1] === "split") {
  if (after("-s") !== ITERM_SESSION_ID.split(":")[1]) fail(3, "Session not found");
  console.log(`Created new pane: ${tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "bash", "--norc")}`);
} else if (args[1] === "run") tmux("send-keys", "-t", after("-s"), "-l", `${args.at(-1)}\r`);
else if (args[1] === "close" && args.includes("--force")) tmux("kill-pane", "-t", after("-s"));
else fail(1, "Aborted!");
