// Writes a session out as Markdown. It only reads, so it works on a session that is open elsewhere.

import { describeCounts, formatUsage, placeAfter } from "../../display/index.ts";
import {
  type Agent,
  agentOf,
  type Entry,
  type FleetState,
  MAIN_REF,
  type OpenCall,
  runNumbered,
  runOf,
  subagentsOf,
  transcriptOf,
  type View,
} from "../../protocol/index.ts";
import { codeBlock, counted, oneLine, plainText } from "../../text/index.ts";
import { findSession, readView } from "../journal/index.ts";

const SPEAKERS = {
  user: "User",
  task: "Task",
  steer: "Parent",
  finding: "Finding",
  question: "Question",
  result: "Result",
};

export function exportSession(home: string, id: string): string {
  const view = readView(findSession(home, id).folder);
  const { state } = view;
  const mains = Object.values(state.agents).filter(({ ref }) => ref === MAIN_REF);
  const head = `# Session ${state.sessionId}\n\n- Workspace: ${state.cwd}\n- Used: ${formatUsage(state.usage)}`;
  const sections = [...mains, ...subagentsOf(state)].map((agent) => exportAgent(view, agent.id));
  return `${[plainText(head), ...sections].join("\n\n")}\n`;
}

export function exportAgent({ state, transcripts }: View, id: string): string {
  const agent = agentOf(state, id);
  const { entries, calls } = transcriptOf(transcripts, id);
  const paragraphs = [
    ...(agent.ref === MAIN_REF ? ["## Main agent"] : headingOf(state, agent)),
    ...entries.flatMap((entry) => paragraphsOf(entry, agent)),
    ...calls.flatMap((call) => callParagraphs(call, " (not finished)")),
    ...agent.inbox.flatMap((message) =>
      message.kind === "task" || message.kind === "user"
        ? [`**${SPEAKERS[message.kind]}** (not read yet)`, quoted(message.text)]
        : [],
    ),
  ];
  return plainText(paragraphs.join("\n\n"));
}

function headingOf(state: FleetState, agent: Agent): string[] {
  const { description, status, model } = runOf(agent);
  const files = [...new Set(agent.runs.flatMap((run) => run.files))].map((file) => oneLine(file)).join(", ");
  const events = {
    Id: agent.id,
    Kind: agent.kind,
    Model: model,
    Status: status + placeAfter(state, agent),
    Used: formatUsage(agent.usage),
    ...(agent.map
      ? { Items: describeCounts(agent, state), Rows: agent.map.output?.path ?? "in the session alone" }
      : { "Files changed": files || "none" }),
  };
  return [
    `## ${agent.ref}: ${description}`,
    Object.entries(events)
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
    case "thought":
      return [`**${agent.ref}, thinking**`, quoted(entry.text)];
    case "call":
      return [
        ...callParagraphs(entry, entry.ok ? "" : " (failed)"),
        fenced(entry.diff ?? entry.text, entry.diff ? "diff" : "text"),
      ];
    case "rewound":
      return [`*Here the user took back ${counted(entry.turns, "turn")}.*`];
    case "compacted":
      return ["*The conversation was compacted here.*"];
    case "ended": {
      const { status, reason } = runNumbered(agent, entry.run);
      return reason ? [`*Ended ${status}: ${oneLine(reason, 1000)}*`] : [];
    }
    case "answered":
    case "delegated":
    case "returned":
    case "retried":
      return [];
  }
}

const callParagraphs = ({ tool, input }: Pick<OpenCall, "tool" | "input">, note: string): string[] => [
  `**Call** \`${tool}\`${note}`,
  fenced(input, "json"),
];

/** Inside a quote, a message's own headings and open fences end with it. */
const quoted = (text: string): string => text.replace(/^/gm, "> ");

const fenced = (text: string, language: string): string => codeBlock(text.trimEnd(), language);
