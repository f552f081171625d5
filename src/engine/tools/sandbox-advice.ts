// Tells a model when the sandbox may be why its command failed.
import type { Job } from "../../protocol/index.ts";

const SIGNS =
  /read-only file|permission denied|not permitted|resource busy|unreachable|resolve|resolution|connect|network|fetch failed|bwrap:|\bE(ROFS|ACCES|PERM|BUSY|AI_AGAIN|NOTFOUND|CONNREFUSED|NETUNREACH)\b/i;
/** A pipe or a later command may have hidden the exit code. */
const SURE_SIGNS = /read-only file system|network is unreachable|could not resolve host|\bE(ROFS|AI_AGAIN)\b/i;

const ADVICE =
  "\n[The sandbox may be the cause. It has no network, hides secrets, and lets you write only to $TMPDIR and your own part of the workspace, never to .git. If so, repeat the command with unsandboxed: true, which asks the user.]";

export function sandboxAdvice({ sandboxed, end }: Pick<Job, "sandboxed" | "end">, output: string): string {
  const hasFailed = Boolean(end?.exitCode);
  const isSuspect = hasFailed ? SIGNS.test(output) || output.trim() === "" : SURE_SIGNS.test(output);
  return sandboxed && isSuspect ? ADVICE : "";
}
