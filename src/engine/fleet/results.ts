// A result as its parent reads it. Only the quoted lines are the agent's; the rest is what the runtime saw.
import {
  type Agent,
  agentOf,
  counted,
  describeJobState,
  type FleetState,
  formatCount,
  formatDuration,
  formatUsage,
  type Letter,
  oneLine,
  quote,
  type Run,
  runOf,
  startWeighing,
} from "../../protocol/index.ts";

type ResultLetter = Extract<Letter, { kind: "result" }>;

const MOST_FILES = 30;
const MOST_COMMANDS = 10;

function sourceOf(state: FleetState, letter: ResultLetter): { agent: Agent; run: Run } {
  const agent = agentOf(state, letter.from);
  return { agent, run: agent.runs[letter.run - 1] ?? runOf(agent) };
}

export function resultText(state: FleetState, letter: ResultLetter): string {
  const { result } = sourceOf(state, letter).run;
  return result ? quote(result) : "";
}

export function renderResult(state: FleetState, letter: ResultLetter, room: number): string {
  const { agent, run } = sourceOf(state, letter);
  const text = resultText(state, letter);
  const shown = startWeighing(text, room);
  const resumed = run === runOf(agent) ? "" : " (it has since been resumed)";
  const lines = [
    `[Flotilla] Result of ${agent.ref} (${agent.kind}: ${inLine(run.description, 80)}): ${run.status}${resumed}`,
    run.reason && `Reason: ${inLine(run.reason, 700)}`,
    run.warning && `Warning: ${run.warning}`,
    shown,
    shown !== text && `[Cut. read_agent pages through all ${formatCount(run.result?.length ?? 0)} characters.]`,
    ...evidenceOf(state, run),
    `agent id: ${agent.id} (pass as resume)`,
  ];
  return lines.filter(Boolean).join("\n");
}

/** File names, commands and error messages are foreign text too. */
const inLine = (text: string, length: number): string => quote(oneLine(text, length)).slice(2);

function evidenceOf(state: FleetState, run: Run): string[] {
  const files = run.files.slice(0, MOST_FILES).map((file) => inLine(file, 200));
  const jobs = run.jobs.slice(-MOST_COMMANDS).flatMap((id) => state.jobs[id] ?? []);
  const commands = jobs.map((job) => `${inLine(job.command, 100)} (${describeJobState(job)})`);
  if (run.files.length > MOST_FILES) files.push(`and ${run.files.length - MOST_FILES} more`);
  if (run.jobs.length > MOST_COMMANDS) commands.unshift(`${run.jobs.length - MOST_COMMANDS} earlier ones`);
  const optional = {
    "Commands run": commands,
    "Steers that came too late": run.lateSteers.slice(-5).map((steer) => inLine(steer, 200)),
    "Results that it never read": run.unread.map((id) => agentOf(state, id).ref),
  };
  return [
    `Files changed: ${files.join(", ") || "none"}`,
    ...Object.entries(optional).flatMap(([title, items]) => (items.length > 0 ? `${title}: ${items.join("; ")}` : [])),
    `Used: ${counted(run.steps, "step")}, ${formatUsage(run.usage)}, ${formatDuration(run.activeMs)}`,
  ];
}
