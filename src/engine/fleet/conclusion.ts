// Between an agent's answer and the end of its run: the schema, the check, and the merge of its worktree.

import { describeJobState } from "../../display/index.ts";
import { type Agent, agentOf, type NewEvent, type Run, refusal, runOf } from "../../protocol/index.ts";
import { oneLine, quote } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import type { Host } from "../loop/index.ts";
import { judgeWrite, objectionsTo, type Permissions } from "../policy/index.ts";
import { authorizeCheck } from "./gate.ts";
import { compileSchema } from "./output-schema.ts";
import type { Surroundings } from "./services.ts";

type Judge = Run["verdicts"][number]["by"];

/** How often a failure goes back to the agent. */
const RETRIES: Record<Judge, number> = { schema: 1, check: 2 };

/** Nothing is awaited between the last look at the inbox and the end, so a steer is either read or refused. */
export async function conclude(around: Surroundings, host: Host, answer: string): Promise<void> {
  const agent = agentOf(host.ledger.state, host.id);
  const run = runOf(agent);
  const { outputSchema, check, isolated } = run;
  const hasMail = () => host.hasMailDue();

  const fit = outputSchema ? (await compileSchema(outputSchema))(answer) : { json: answer };
  if ("problem" in fit) {
    const reason = `its result does not fit output_schema: ${fit.problem}`;
    return reject(
      host,
      "schema",
      fit.problem,
      reason,
      `Your reply does not fit the schema: ${fit.problem}. Reply with the corrected JSON, and nothing else.`,
    );
  }
  if (check && !run.isMerged && !(await passes(around, host, agent, check))) return;
  if (isolated && !run.isMerged && (hasMail() || !(await merge(around, host, agent, hasMail)))) return;
  if (run.isMerged || !hasMail()) host.end({ status: "completed", reason: null, result: fit.json });
}

function reject(host: Host, by: Judge, outcome: string, reason: string, advice: string): void {
  const { verdicts } = runOf(agentOf(host.ledger.state, host.id));
  const verdict: NewEvent = { type: "answer_judged", agent: host.id, by, passed: false, outcome };
  if (verdicts.filter((each) => each.by === by && !each.passed).length < RETRIES[by]) {
    host.commit([
      verdict,
      { type: "message_added", agent: host.id, blocks: [{ kind: "note", text: `[Flotilla] ${advice}` }] },
    ]);
    return;
  }
  host.end({ status: "failed", reason, result: null }, [verdict]);
}

async function passes(
  around: Surroundings,
  host: Host,
  agent: Agent,
  check: NonNullable<Run["check"]>,
): Promise<boolean> {
  const name = `\`${oneLine(check.command, 100)}\``;
  const sandboxPolicy = await authorizeCheck(
    around,
    host,
    `check ${runOf(agent).number} ${runOf(agent).verdicts.length}`,
    check,
  ).catch((error: unknown) => {
    throw refusal(`its check ${name} could not be run. ${messageOf(error)}`);
  });
  const { end, output } = await around.runCheck(agent, check.command, host.signal, sandboxPolicy);
  const outcome = describeJobState({ end, sandboxed: sandboxPolicy && true });
  if (end.exitCode === 0) {
    host.commit([{ type: "answer_judged", agent: host.id, by: "check", passed: true, outcome }]);
    return true;
  }
  const reason = `its check ${name} kept failing (${outcome})${output && `, and last said: ${oneLine(output.slice(-300), 300)}`}`;
  reject(
    host,
    "check",
    outcome,
    reason,
    `The work is not done: the check ${name} failed (${outcome}). Fix the cause. Then write your whole report again, since only your last reply reaches your parent.\n${quote(output)}`,
  );
  return false;
}

/** False if a letter has come first. Throws if the changes cannot be merged. */
async function merge(around: Surroundings, host: Host, agent: Agent, hasMail: () => boolean): Promise<boolean> {
  const { ledger, signal } = host;
  const verdictsOn = (paths: string[]) => paths.map((path) => judgeWrite(ledger.state, agent, path, true));
  const waitFor = (paths: string[]) => verdictsOn(paths).find((verdict) => verdict.type === "wait")?.waiting;
  function mayApply(paths: string[]): boolean {
    const refused =
      verdictsOn(paths).find((verdict) => verdict.type === "refuse")?.reason ??
      objectionToMerging(around, agent, paths);
    if (refused) throw refusal(refused);
    return !hasMail() && !waitFor(paths);
  }
  for (;;) {
    const paths = await around.worktrees.merge(host, mayApply);
    signal.throwIfAborted();
    if (!paths || hasMail()) return !paths;
    const waiting = waitFor(paths);
    if (waiting) await host.wait(waiting, () => ledger.until(() => waitFor(paths)?.text !== waiting.text, signal));
  }
}

/** A command may have changed any file. What its tools wrote has been approved already, but a denial holds for all. */
function objectionToMerging(around: Surroundings, agent: Agent, paths: readonly string[]): string | undefined {
  const { parent, files, filesBelow } = runOf(agent);
  const session = around.permissions(parent ?? agent.id);
  const permissions: Permissions = {
    ...session,
    mode: session.mode === "all" ? "all" : "auto",
    approved: [],
    definitions: [],
  };
  return paths
    .flatMap((path) =>
      objectionsTo(permissions, "", { writes: [session.disk.resolve(path)], repeatable: true }).filter(
        ({ type }) => type === "deny" || ![...files, ...filesBelow].includes(path),
      ),
    )
    .at(0)?.reason;
}
