// Between an agent's answer and the end of its run: the schema, the check, and the merge of its worktree.

import { describeJobState } from "../../display/index.ts";
import { type Agent, type NewEvent, type Run, refusal, runOf } from "../../protocol/index.ts";
import { excerptOfFailure, firstFew, oneLine, quote } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import type { RemoteWork } from "../changes/index.ts";
import type { RunContext } from "../loop/index.ts";
import { checkPasses, judgeWrite, objectionsTo, type Permissions } from "../policy/index.ts";
import { caveatOn, worktreesOf } from "../workspace/index.ts";
import { authorizeCheck } from "./gate.ts";
import { compileSchema } from "./output-schema.ts";
import type { SessionServices } from "./services.ts";

type Judge = Run["verdicts"][number]["by"];

/** How often a failure goes back to the agent. */
const RETRIES: Record<Judge, number> = { schema: 1, check: 2 };
const MAX_JOBS_NAMED = 5;

/** Nothing is awaited between the last look at the inbox and the end, so a steer is either read or refused. */
export async function conclude(services: SessionServices, run: RunContext, answer: string): Promise<void> {
  const { record } = run;
  const { outputSchema, check, isolated } = record;

  if (!record.isMerged && remindOfJobs(run)) return;
  // Before the check, which is to test what a hook has changed.
  if (services.hooks && !record.isMerged && !(await (await services.hooks).accept(run, answer))) return;
  const fit = outputSchema ? (await compileSchema(outputSchema))(answer) : { json: answer };
  if ("problem" in fit) {
    const reason = `its result does not fit output_schema: ${fit.problem}`;
    return reject(
      run,
      "schema",
      fit.problem,
      reason,
      `Your reply does not fit the schema: ${fit.problem}. Reply with the corrected JSON, and nothing else.`,
    );
  }
  if (check && !record.isMerged && !(await passes(services, run, check))) return;
  await services.workspaces.watcher.catchUp(run.id);
  if (run.awaitsChildren && !record.isMerged) return;
  if (services.setup.worker) await checkForStarter(services, run);
  else if (isolated && !record.isMerged && (run.hasMessagesDue || !(await merge(services, run)))) return;
  if (record.isMerged || !run.hasMessagesDue) run.end({ status: "completed", reason: null, result: fit.json });
}

/** Once, since a server is meant to be left running. The main agent is there to be asked later. */
function remindOfJobs(run: RunContext): boolean {
  const { id, state, record, context, isMain } = run;
  const running = record.jobs
    .flatMap((job) => state.jobs[job] ?? [])
    .filter(({ background, end }) => background && !end);
  if (isMain || running.length === 0 || context.progress.sentBack.includes("jobs")) return false;
  const names = firstFew(
    running.map((job) => `${job.id} (${oneLine(job.command, 80)})`),
    MAX_JOBS_NAMED,
  );
  const text = `[Flotilla] Your answer would end your run, and this is still running: ${names}. Nobody would tell you how it ends. If you need to know, wait for it with shell_job. Then give your whole report again, which ends the run.`;
  run.commit([{ type: "message_added", agent: id, blocks: [{ kind: "note", about: "jobs", text }] }]);
  return true;
}

function reject(run: RunContext, by: Judge, outcome: string, reason: string, advice: string): void {
  const { verdicts } = run.record;
  const verdict: NewEvent = { type: "answer_judged", agent: run.id, by, passed: false, outcome };
  if (verdicts.filter((each) => each.by === by && !each.passed).length < RETRIES[by]) {
    run.commit([
      verdict,
      { type: "message_added", agent: run.id, blocks: [{ kind: "note", text: `[Flotilla] ${advice}` }] },
    ]);
    return;
  }
  run.end({ status: "failed", reason, result: null }, [verdict]);
}

async function passes(services: SessionServices, run: RunContext, check: NonNullable<Run["check"]>): Promise<boolean> {
  const { agent, record } = run;
  const name = `\`${oneLine(check.command, 100)}\``;
  const sandboxPolicy = await authorizeCheck(
    services,
    run,
    `check ${record.number} ${record.verdicts.length}`,
    check,
  ).catch((error: unknown) => {
    throw refusal(`its check ${name} could not be run. ${messageOf(error)}`);
  });
  const { end, output } = await services.workspaces.runCheck(agent, check.command, run.signal, sandboxPolicy);
  const caveat = await caveatOn(worktreesOf(run.state, run.id), check.command);
  const doubt = caveat ? `; it may not have tested the agent's code, since ${caveat}` : "";
  const outcome = describeJobState({ end, sandboxed: sandboxPolicy && true }) + doubt;
  if (checkPasses(check.command, end)) {
    run.commit([{ type: "answer_judged", agent: run.id, by: "check", passed: true, outcome, caveat }]);
    return true;
  }
  const reason = `its check ${name} kept failing (${outcome})${output && `, and last said: ${excerptOfFailure(output)}`}`;
  reject(
    run,
    "check",
    outcome,
    reason,
    `The work is not done: the check ${name} failed (${outcome}). Fix the cause. Then write your whole report again, since only your last reply reaches your parent.\n${quote(output)}`,
  );
  return false;
}

/** A worker leaves the merge to the starter, which sees only the snapshot. */
async function checkForStarter({ worktrees, setup }: SessionServices, { agent, record }: RunContext): Promise<void> {
  const mayHaveChanged = record.files.length + record.jobs.length + setup.configuration.servers.length > 0;
  if (agent.worktree && mayHaveChanged) await worktrees.check(agent.worktree);
}

/** False if a message has come first, as none can for `remoteWork`, which has ended. Throws if the changes cannot be merged. */
export async function merge(services: SessionServices, run: RunContext, remoteWork?: RemoteWork): Promise<boolean> {
  const { agent, ledger, signal } = run;
  const { worktrees } = services;
  const hasMessage = () => !remoteWork && run.hasMessagesDue;
  const verdictsOn = (paths: string[]) => paths.map((path) => judgeWrite(ledger.state, agent, path, true));
  const waitFor = (paths: string[]) => verdictsOn(paths).find((verdict) => verdict.type === "wait")?.waiting;
  function mayApply(paths: string[]): boolean {
    const refused =
      verdictsOn(paths).find((verdict) => verdict.type === "refuse")?.reason ??
      objectionToMerging(services, agent, paths);
    if (refused) throw refusal(refused);
    return !hasMessage() && !waitFor(paths);
  }
  for (;;) {
    const paths = await (remoteWork
      ? worktrees.mergeRemote(run, remoteWork, mayApply)
      : worktrees.merge(run, mayApply));
    signal.throwIfAborted();
    if (!paths || hasMessage()) return !paths;
    const waiting = waitFor(paths);
    if (waiting) await run.wait(waiting, () => run.until(() => waitFor(paths)?.text !== waiting.text));
  }
}

/** A command may have changed any file. What its tools wrote has been approved already, but a denial holds for all. */
function objectionToMerging(services: SessionServices, agent: Agent, paths: readonly string[]): string | undefined {
  const { parent, files, filesBelow } = runOf(agent);
  const session = services.workspaces.permissions(parent ?? agent.id);
  const permissions: Permissions = { ...session, mode: session.mode === "all" ? "all" : "auto" };
  return paths
    .flatMap((path) =>
      objectionsTo(permissions, "", { writes: [session.disk.resolve(path)], repeatable: true }).filter(
        ({ type }) => type === "deny" || ![...files, ...filesBelow].includes(path),
      ),
    )
    .at(0)?.reason;
}
