// Renders a session's replies, questions and results as messages to send.

import { basename, isAbsolute, join } from "node:path";
import {
  cautionsOf,
  describeOverwrites,
  formatUsage,
  placeAfter,
  splitReason,
  writesDocument,
} from "../../display/index.ts";
import {
  type Agent,
  agentOf,
  answersTo,
  type Changes,
  type FleetState,
  labelOf,
  type Question,
  type Reply,
  type Run,
  transcriptOf,
  type View,
} from "../../protocol/index.ts";
import { counted, formatDuration, headOf, oneLine, spelledOut } from "../../text/index.ts";
import { STATUS_ICONS } from "./icons.ts";
import { partsOf } from "./markup/parts.ts";
import { bold, plain, preformatted, type Span, spansOf } from "./markup/spans.ts";
import type { Button, Outgoing, OutgoingText } from "./store.ts";

const DOCUMENT = /\.(md|markdown|txt|rst|tex|csv|tsv|html?|pdf|svg)$/i;
const MAX_DOCUMENTS = 10;
const MAX_DETAIL = 7000;
const MAX_LABEL = 40;
const MAX_CHOICES = 20;
const WIDEST_TABLE = 72;

/** The buttons go on the last part, and only that one rings. */
export function renderText(
  spans: readonly Span[],
  { buttons, ...rest }: Omit<OutgoingText, "html"> & { isUrgent?: boolean } = {},
): Outgoing[] {
  return partsOf(spans).map((html, index, { length }) =>
    index === length - 1 ? { ...rest, html, buttons } : { ...rest, html, isSilent: true },
  );
}

/** A reply to these goes to `agent`, or to the one that the command started or showed. */
export function renderReply(reply: Reply, session?: string, agent?: string): Outgoing[] {
  const { text = "", menu, started, view, changes, draft } = reply;
  if (changes && changes.diffs.length > 0) return renderChanges(changes, session);
  const buttons = menu?.options
    .slice(0, MAX_CHOICES)
    .map(({ label, value }): Button[] => [
      { label, action: value ? { type: "input", text: `${menu.command} ${value}` } : { type: "cancel" } },
    ]);
  const spans = view ? spansOf(text) : [tableOrText(menu?.title ?? text)];
  // A bot cannot fill the input box, but a tap copies a block.
  if (draft) spans.push(plain("\n\nYour message was:\n"), preformatted(headOf(draft, MAX_DETAIL)));
  return renderText(spans, { isUrgent: true, buttons, session, agent: agent ?? started?.agent ?? view });
}

/** A long diff goes as a file, and not as a flood of messages. */
function renderChanges({ diffs, remark }: Changes, session?: string): Outgoing[] {
  const text = diffs.map(({ diff }) => diff.trimEnd()).join("\n\n");
  const isFile = text.length > MAX_DETAIL;
  const file: Outgoing[] = isFile ? [{ file: { name: "changes.diff", text: `${text}\n` }, isUrgent: true }] : [];
  const body = isFile
    ? plain(`The file above has the changes to ${counted(diffs.length, "file")}.`)
    : preformatted(text);
  return [...file, ...renderText([body, plain(remark && `\n${remark}`)], { isUrgent: true, session })];
}

/** A table keeps its columns, unless a phone would break its every row. */
function tableOrText(text: string): Span {
  if (!/\S {2}/.test(text)) return plain(text);
  if (text.split("\n").every(({ length }) => length <= WIDEST_TABLE)) return preformatted(text);
  return plain(text.replace(/^ +/gm, "• ").replace(/ {3,}/g, "  "));
}

export function renderQuestion(view: View, question: Question): Outgoing[] {
  const { id, agent, kind, text, detail, options } = question;
  const about = { session: view.state.sessionId, agent, question: id, isUrgent: true };
  const buttons = answersTo(question).map(({ label, value }): Button[] => [
    { label, action: { type: "answer", question: id, text: value } },
  ]);
  // A ref keeps its case, since it is what the user types.
  const asker = agent === view.state.mainId ? "The main agent" : labelOf(agentOf(view.state, agent));
  const last = transcriptOf(view.transcripts, agent).entries.at(-1);
  const isFile = detail !== undefined && detail.length > MAX_DETAIL;
  const spans = [
    bold(`❓ ${asker} ${kind === "approval" ? "needs your approval" : "asks"}\n`),
    ...(kind === "question" && last?.type === "said" ? [...spansOf(last.text), plain("\n\n")] : []),
    ...(kind === "question" ? spansOf(text) : [plain(spelledOut(text))]),
    ...(detail && !isFile ? [plain("\n"), preformatted(spelledOut(detail))] : []),
    plain(isFile ? "\nThe file above has all of it." : ""),
    plain(options.some(({ length }) => length > MAX_LABEL) ? `\n\n• ${options.join("\n• ")}` : ""),
    plain(question.rules ? `\nA lasting yes allows ${oneLine(spelledOut(question.rules.join(", ")), 500)}` : ""),
    { text: kind === "question" && options.length === 0 ? "\nWrite your answer." : "", tags: ["i"] },
  ];
  const file: Outgoing[] = isFile
    ? [{ file: { name: "to-approve.txt", text: spelledOut(detail) }, isUrgent: true }]
    : [];
  return [...file, ...renderText(spans, { ...about, buttons })];
}

export const headlineOf = (state: FleetState, agent: Agent, run: Run): Span[] => [
  bold(`${STATUS_ICONS[run.status]} ${agent.ref} ${run.status}`),
  plain(`${placeAfter(state, agent, run)} · ${agent.map ? "map" : agent.kind}: ${oneLine(run.description, 60)}`),
];

export function renderEnding({ state }: View, agent: Agent, run: Run): Outgoing {
  const { result, files, number, activeMs, usage } = run;
  const { reason, conflict } = splitReason(run);
  const buttonsNamed = (read: string, resume: string): Button[] => [
    ...(result || conflict ? [{ label: read, action: { type: "read", agent: agent.id, run: number } } as const] : []),
    { label: resume, action: { type: "resume", agent: agent.id, run: number } },
  ];
  const words = spansOf((result ?? "").slice(0, 3000)).map(({ text }) => text);
  const gist = (length: number) => oneLine([reason, words.join("")].filter(Boolean).join(": "), length);
  const stats = [
    formatDuration(activeMs),
    formatUsage(usage),
    ...(files.length > 0 ? [`${counted(files.length, "file")} changed`] : []),
  ];
  const [html = ""] = partsOf([
    ...headlineOf(state, agent, run),
    plain(`\n${gist(500)}\n`),
    ...describeOverwrites(state, agent, run).map((text) => plain(`⚠️ ${oneLine(text, 300)}\n`)),
    { text: stats.join(" · "), tags: ["i"] },
  ]);
  const [brief = ""] = partsOf([...headlineOf(state, agent, run), plain(`\n${gist(120)}`)]);
  return {
    html,
    session: state.sessionId,
    agent: agent.id,
    buttons: [buttonsNamed("Read in full", "Resume")],
    brief: { html: brief, buttons: buttonsNamed(`Read ${agent.ref}`, `Resume ${agent.ref}`) },
  };
}

export function renderResult({ state }: View, agent: Agent, run: Run): Outgoing[] {
  const files = run.files.length > 0 ? `\n\nFiles changed: ${oneLine(run.files.join(", "), 1000)}` : "";
  const { reason, conflict } = splitReason(run);
  const spans = [
    ...headlineOf(state, agent, run),
    plain(reason && `\n${reason}`),
    ...(conflict ? [plain("\n"), preformatted(conflict)] : []),
    plain("\n\n"),
    ...spansOf(run.result ?? ""),
    plain(files),
    ...cautionsOf(state, agent, run).map((text) => plain(`\n⚠️ ${text}`)),
  ];
  return renderText(spans, { session: state.sessionId, agent: agent.id, isUrgent: true });
}

export function renderFailure({ state }: View, { status, reason }: Run): Outgoing[] {
  if (status !== "failed" && status !== "incomplete") return [];
  const buttons: Button[][] = status === "failed" ? [[{ label: "Try again", action: { type: "retry" } }]] : [];
  return renderText([plain(`${STATUS_ICONS[status]} The main agent did not finish: ${reason}`)], {
    session: state.sessionId,
    buttons,
  });
}

/** Those that the run wrote whole or section by section. One that it only edited is not sent. */
export function renderDocuments({ state, transcripts }: View, agent: Agent, { files }: Run): Outgoing[] {
  const written = transcriptOf(transcripts, agent.id).entries.flatMap((entry) =>
    entry.type === "call" && entry.ok && writesDocument(entry.tool) ? (entry.path ?? entry.label ?? []) : [],
  );
  return files
    .filter(
      (path) => !isAbsolute(path) && DOCUMENT.test(path) && written.some((label) => `${label} `.startsWith(`${path} `)),
    )
    .slice(0, MAX_DOCUMENTS)
    .map((path) => ({ file: { name: basename(path), path: join(state.cwd, path) } }));
}
