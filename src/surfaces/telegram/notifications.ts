// What a chat has not been told yet. It is read off the session's state, so nothing depends on having seen an event.
import {
  type Agent,
  agentOf,
  type Entry,
  liveSubagents,
  mapsOf,
  questionsForUser,
  runOf,
  transcriptOf,
  type View,
} from "../../protocol/index.ts";
import { renderMapEnding, renderMapPause } from "./maps.ts";
import { spansOf } from "./markup/spans.ts";
import { renderDocuments, renderEnding, renderFailure, renderQuestion, renderText } from "./render.ts";
import type { ChatRecord, Outgoing } from "./store.ts";

/** Notes in the record that it has been told. */
export function takeNotifications(view: View, record: ChatRecord): Outgoing[] {
  const { state, transcripts } = view;
  const { entries } = transcriptOf(transcripts, state.mainId);
  const told = entries.findLastIndex((entry) => "seq" in entry && (entry.seq ?? Infinity) <= record.toldSeq);
  const open = questionsForUser(state);
  const closed = record.asked.filter((id) => !open.some((question) => question.id === id));
  const paused = mapsOf(state).filter((map) => runOf(map).status === "paused" && runOf(map).reason);
  const messages = [
    ...entries.slice(told + 1).flatMap((entry) => renderEntry(view, entry)),
    ...paused
      .filter((map) => !record.progress?.pauses?.includes(pauseOf(map)))
      .flatMap((map) => renderMapPause(state, map)),
    ...open.filter(({ id }) => !record.asked.includes(id)).flatMap((question) => renderQuestion(view, question)),
    ...closed.map(
      (id): Outgoing => ({
        settles: id,
        label: state.answers[id] ? `✓ ${state.answers[id]}` : "Closed with no answer",
      }),
    ),
  ];
  // One that closed before its turn came is not asked.
  record.outbox = record.outbox.filter(
    (outgoing) => !("question" in outgoing && closed.includes(outgoing.question ?? "")),
  );
  record.toldSeq = state.seq;
  record.asked = open.map(({ id }) => id);
  if (state.liveIds.length > 0) {
    record.progress ??= { agents: [] };
    const shown = liveSubagents(state).flatMap(({ id, item }) => (item ? [] : id));
    record.progress.agents = [...new Set([...record.progress.agents, ...shown])];
    record.progress.pauses = paused.length > 0 ? paused.map(pauseOf) : undefined;
  }
  return messages;
}

/** A map's clock stands still while it is paused, so that tells one pause from the next. */
const pauseOf = (map: Agent): string => `${map.ref} ${runOf(map).number} ${runOf(map).activeMs}`;

function renderEntry(view: View, entry: Entry): Outgoing[] {
  if (entry.type === "said") return entry.seq ? renderText(spansOf(entry.text)) : [];
  if (entry.type !== "returned" && entry.type !== "ended") return [];
  const agent = agentOf(view.state, entry.agent);
  const run = agent.runs[entry.run - 1];
  if (!run) return [];
  if (agent.map) return renderMapEnding(view.state, agent, run);
  const ending = entry.type === "returned" ? [renderEnding(view, agent, run)] : renderFailure(view, run);
  return [...ending, ...renderDocuments(view, agent, run)];
}
