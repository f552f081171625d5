// Writes a session out as Markdown. It only reads, so it works on a session that is open elsewhere.
import {
  type Agent,
  type Entry,
  emptyFleet,
  foldFleet,
  foldTranscripts,
  formatUsage,
  MAIN_REF,
  oneLine,
  plainText,
  runOf,
  subagentsOf,
  type Transcripts,
} from "../../protocol/index.ts";
import { findSession, readEvents } from "../journal/index.ts";

const SPEAKERS = {
  user: "User",
  task: "Task",
  steer: "Parent",
  finding: "Finding",
  question: "Question",
  result: "Result",
};

export function exportSession(home: string, id: string): string {
  const state = emptyFleet();
  const transcripts: Transcripts = {};
  readEvents(findSession(home, id).folder, (event) => {
    foldFleet(state, event);
    foldTranscripts(transcripts, event);
  });
  const section = (heading: string[], agent: Agent) => [
    ...heading,
    ...(transcripts[agent.id] ?? []).flatMap((entry) => paragraphsOf(entry, agent)),
    ...agent.inbox.flatMap((letter) =>
      letter.kind === "task" || letter.kind === "user"
        ? [`**${SPEAKERS[letter.kind]}** (not read yet)`, quoted(letter.text)]
        : [],
    ),
  ];
  const mains = Object.values(state.agents).filter(({ ref }) => ref === MAIN_REF);
  const paragraphs = [
    `# Session ${state.sessionId}`,
    `- Workspace: ${state.cwd}\n- Used: ${formatUsage(state.usage)}`,
    ...mains.flatMap((agent) => section(["## Main agent"], agent)),
    ...subagentsOf(state).flatMap((agent) => section(headingOf(agent), agent)),
  ];
  return `${plainText(paragraphs.join("\n\n"))}\n`;
}

function headingOf(agent: Agent): string[] {
  const { description, status, model } = runOf(agent);
  const files = [...new Set(agent.runs.flatMap((run) => run.files))].map((file) => oneLine(file)).join(", ");
  const facts = {
    Id: agent.id,
    Kind: agent.kind,
    Model: model,
    Status: status,
    Used: formatUsage(agent.usage),
    "Files changed": files || "none",
  };
  return [
    `## ${agent.ref}: ${description}`,
    Object.entries(facts)
      .map(([name, value]) => `- ${name}: ${value}`)
      .join("\n"),
  ];
}

function paragraphsOf(entry: Entry, agent: Agent): string[] {
  switch (entry.type) {
    case "heard":
      return [`**${(SPEAKERS as Record<string, string>)[entry.kind] ?? "Flotilla"}**`, quoted(entry.text)];
    case "said":
      return [`**${agent.ref}**`, quoted(entry.text)];
    case "call": {
      const { tool, input, result } = entry;
      const outcome = result ? [fenced(result.diff ?? result.text, result.diff ? "diff" : "text")] : [];
      return [
        `**Call** \`${tool}\`${result ? (result.ok ? "" : " (failed)") : " (not finished)"}`,
        fenced(input, "json"),
        ...outcome,
      ];
    }
    case "compacted":
      return ["*The conversation was compacted here.*"];
    case "ended":
      return entry.reason ? [`*Ended ${entry.status}: ${oneLine(entry.reason, 1000)}*`] : [];
  }
}

/** Inside a quote, a message's own headings and open fences end with it. */
const quoted = (text: string): string => text.replace(/^/gm, "> ");

function fenced(text: string, language: string): string {
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
