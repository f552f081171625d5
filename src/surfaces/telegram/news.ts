// What a chat has not been told yet. It is read off the session's state, so nothing depends on having seen an event.
import { agentOf, type Entry, questionsForUser, transcriptOf, type View } from "../../protocol/index.ts";
import { spansOf } from "./markup/spans.ts";
import type { ChatRecord, Post } from "./memory.ts";
import { documentPosts, endingPost, failurePosts, postsOf, questionPosts } from "./posts.ts";

/** Notes in the record that it has been told. */
export function takeNews(view: View, record: ChatRecord): Post[] {
  const { state, transcripts } = view;
  const { entries } = transcriptOf(transcripts, state.mainId);
  const told = entries.findLastIndex((entry) => "seq" in entry && (entry.seq ?? Infinity) <= record.toldSeq);
  const open = questionsForUser(state);
  const closed = record.asked.filter((id) => !open.some((question) => question.id === id));
  const posts = [
    ...entries.slice(told + 1).flatMap((entry) => postsFor(view, entry)),
    ...open.filter(({ id }) => !record.asked.includes(id)).flatMap((question) => questionPosts(view, question)),
    ...closed.map(
      (id): Post => ({ settles: id, label: state.answers[id] ? `✓ ${state.answers[id]}` : "Closed with no answer" }),
    ),
  ];
  // One that closed before its turn came is not asked.
  record.outbox = record.outbox.filter((post) => !("question" in post && closed.includes(post.question ?? "")));
  record.toldSeq = state.seq;
  record.asked = open.map(({ id }) => id);
  if (state.liveIds.length > 0) {
    record.progress ??= { agents: [] };
    record.progress.agents = [...new Set([...record.progress.agents, ...state.liveIds])];
  }
  return posts;
}

function postsFor(view: View, entry: Entry): Post[] {
  if (entry.type === "said") return entry.seq ? postsOf(spansOf(entry.text)) : [];
  if (entry.type !== "returned" && entry.type !== "ended") return [];
  const agent = agentOf(view.state, entry.agent);
  const run = agent.runs[entry.run - 1];
  if (!run) return [];
  const ending = entry.type === "returned" ? [endingPost(view, agent, run)] : failurePosts(view, run);
  return [...ending, ...documentPosts(view, agent, run)];
}
