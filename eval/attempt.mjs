// One task, once, through the built command, in a scratch workspace and home.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { readFiles, writeFiles } from "./workspace.mjs";

const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const KILL_GRACE_MS = 10_000;
// No task needs the web, and a background session would outlive the attempt.
const DENY = ["fetch_url", "web_search", "github_map", "github_read", "start_session"];

export const ARMS = ["alone", "fleet"];

/** Rejects if Flotilla could not open a session or reach the model, since that is no score. */
export async function attempt(task, arm, options) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "flotilla-eval-")));
  const [cwd, home] = [join(root, "workspace"), join(root, "home")];
  try {
    writeFiles(cwd, task.files);
    writeFiles(home, { "config.yaml": JSON.stringify({ permissions: { deny: DENY } }) });
    // What setup has installed for a model on this machine.
    if (options.ownHome)
      for (const name of ["runtime", "models"]) symlinkSync(join(options.ownHome, name), join(home, name));
    const { transcript, seconds, timedOut } = await run(task.prompt, { ...options, cwd, home, arm });
    const events = transcript
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    const all = (type) => events.filter((event) => event.type === type);
    const [result] = all("result");
    if (result?.status === "failed" && all("usage_counted").length === 0) throw new Error(result.reason);
    const unfinished = timedOut ? "out of time" : (result?.reason ?? "no result");
    const fault =
      result?.status === "completed" ? task.check({ text: result.text ?? "", files: readFiles(cwd) }) : unfinished;
    return {
      task: task.id,
      group: task.group,
      arm,
      model: all("run_started")[0]?.model,
      passed: !fault,
      fault,
      timedOut,
      seconds,
      tokens: all("usage_counted").reduce((sum, { usage }) => sum + usage.inputTokens + usage.outputTokens, 0),
      calls: all("call_ended").length,
      agents: new Set(all("run_started").flatMap(({ parent, id }) => (parent ? [id] : []))).size,
      transcript,
    };
  } finally {
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function run(prompt, { cwd, home, arm, model, config, seconds, tokens, env = process.env }) {
  const flags = [
    ...["--json", "--permissions", "auto", "--budget-tokens", tokens],
    ...(model ? ["--model", model] : []),
    ...(config ? ["--config", config] : []),
  ];
  const started = performance.now();
  const child = spawn(process.execPath, [CLI, ...flags, "-p", prompt], {
    cwd,
    env: { ...env, HOME: home, FLOTILLA_HOME: home, SUBAGENTS_ENABLED: `${arm === "fleet"}`, SUBAGENTS_MODE: "auto" },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: seconds * 1000,
  });
  const force = setTimeout(() => child.kill("SIGKILL"), seconds * 1000 + KILL_GRACE_MS);
  const [transcript, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  clearTimeout(force);
  if (!transcript && !child.killed) throw new Error(stderr.trim());
  return { transcript, seconds: (performance.now() - started) / 1000, timedOut: child.killed };
}
