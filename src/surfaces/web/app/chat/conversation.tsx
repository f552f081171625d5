import { memo, type NamedExoticComponent, type ReactNode, useMemo } from "react";
import { isFromUsersTask } from "../../../../display/index.ts";
import { agentOf, isConfined, isLive, transcriptOf } from "../../../../protocol/index.ts";
import icon from "../icon.svg";
import { useSession } from "../session/context.ts";
import { notesOf } from "../session/notes.ts";
import { useSignal } from "../ui/signal.ts";
import { Details } from "./details.tsx";
import { useEarlier } from "./earlier.tsx";
import { EntryRow } from "./entry-row.tsx";
import { NoteRow } from "./note-row.tsx";
import { type Rewind, RewoundTurns, rewindsIn, UserMessage } from "./rewind.tsx";
import { rowsOf } from "./rows.ts";
import { Tail } from "./tail.tsx";

interface Part {
  position: number;
  /** The one that took it back. */
  rewind?: Rewind;
  node: ReactNode;
}

/** The chat with the main agent. */
export const Conversation: NamedExoticComponent<{ agent: string }> = memo(({ agent }) => {
  const session = useSession(agent);
  const { state, view } = session;
  const transcript = transcriptOf(view.transcripts, agent);
  const { entries, exchanges } = transcript;
  const notes = useSignal(notesOf(session));
  const isAtWork = isLive(agentOf(state, agent));
  const { length } = entries;
  const rows = useMemo(() => rowsOf(state, entries.slice(0, length)), [state, entries, length]);
  const [first, earlier] = useEarlier(rows.length);

  const settled = useMemo(() => {
    const from = first > 0 ? (rows[first]?.index ?? 0) : 0;
    const rewinds = rewindsIn(entries);
    const rewindAt = (index: number) => rewinds.find((rewind) => rewind.from <= index && index <= rewind.index);
    const turns = new Map(exchanges.map(({ start, seq }) => [start, seq]));
    const isInResultTurn = isFromUsersTask(state, transcript, length);
    const shown = new Set(rows.map(({ index }) => index));
    /** Steps back from `next` over the tasks that the user has started since the answer. */
    function endOfExchange(next: number): number {
      let end = next;
      for (let index = next - 1; index >= 0; index--) {
        if (isFromUsersTask(state, transcript, index)) end = index;
        else if (shown.has(index)) break;
      }
      return end;
    }
    // Each part has its position among the entries. A message's details come just before the next message.
    const parts: Part[] = [
      ...exchanges.flatMap((exchange, index) => {
        const rewind = rewindAt(exchange.start);
        const next = Math.min(
          exchanges[index + 1]?.start ?? (isAtWork && !rewind && !isInResultTurn ? 0 : length),
          rewind?.index ?? length,
        );
        const end = endOfExchange(next);
        const node = <Details key={`details ${index}`} agent={agent} exchange={exchange} end={end} />;
        return end > from ? { position: end - 0.5, rewind, node } : [];
      }),
      ...notes
        .filter((note) => note.agent === agent && note.position >= from)
        .map((note) => ({
          position: note.position - 0.25,
          // The reply to a rewind may come before its event, and has to stay in sight.
          rewind: rewinds.find((rewind) => rewind.from < note.position && note.position < rewind.index),
          node: <NoteRow key={note.id} note={note} />,
        })),
      ...rows.slice(first).map(({ entry, index, card }) => {
        const rewind = rewindAt(index);
        const seq = rewind ? undefined : turns.get(index);
        const node =
          seq === undefined ? (
            <EntryRow key={index} entry={entry} card={card} />
          ) : (
            <UserMessage key={index} entry={entry} seq={seq} />
          );
        return { position: index, rewind, node: index === rewind?.index ? null : node };
      }),
    ];
    return foldRewound(
      agent,
      parts.sort((a, b) => a.position - b.position),
    );
  }, [agent, state, transcript, entries, rows, first, exchanges, notes, isAtWork, length]);

  return (
    <>
      {settled.length === 0 && !isAtWork && <Welcome />}
      {earlier}
      {settled}
      <Tail agent={agent} />
    </>
  );
});

/** The parts that a rewind took back become one, in the place of the first. */
function foldRewound(agent: string, parts: readonly Part[]): ReactNode[] {
  const seen = new Set<Rewind>();
  return parts.flatMap(({ rewind, node }): ReactNode[] => {
    if (!rewind) return [node];
    if (seen.has(rewind)) return [];
    seen.add(rewind);
    return [
      <RewoundTurns key={`rewound ${rewind.index}`} agent={agent} rewind={rewind}>
        {parts.filter((part) => part.rewind === rewind).map((part) => part.node)}
      </RewoundTurns>,
    ];
  });
}

function Welcome(): ReactNode {
  const { state } = useSession("fleet");
  return (
    <div className="empty welcome">
      <img src={icon} alt="" width={40} height={40} />
      <h2>What should the fleet work on?</h2>
      {isConfined(state) ? (
        <p>This chat can research and write documents in a folder of its own. Attach a computer to work on code.</p>
      ) : (
        <p>
          This chat works in <code>{state.cwd}</code>, with the shell.
        </p>
      )}
    </div>
  );
}
