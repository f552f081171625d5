import { memo, type NamedExoticComponent, type ReactNode, useMemo } from "react";
import { agentOf, isConfined, isLive, transcriptOf } from "../../../../protocol/index.ts";
import { plainText } from "../../../../text/index.ts";
import icon from "../icon.svg";
import { Warning } from "../session/banners.tsx";
import { useSession } from "../session/context.ts";
import { type Note, notesOf } from "../session/notes.ts";
import { ChangeList } from "../text/change-list.tsx";
import { useSignal } from "../ui/signal.ts";
import { Details } from "./details.tsx";
import { useEarlier } from "./earlier.tsx";
import { EntryRow } from "./entry-row.tsx";
import { rowsOf } from "./rows.ts";
import { Tail } from "./tail.tsx";

/** The chat with the main agent. */
export const Conversation: NamedExoticComponent<{ agent: string }> = memo(({ agent }) => {
  const session = useSession(agent);
  const { state, view } = session;
  const { entries, exchanges } = transcriptOf(view.transcripts, agent);
  const notes = useSignal(notesOf(session));
  const isAtWork = isLive(agentOf(state, agent));
  const { length } = entries;
  const rows = useMemo(() => rowsOf(state, entries.slice(0, length)), [state, entries, length]);
  const [first, earlier] = useEarlier(rows.length);

  const settled = useMemo(() => {
    const from = first > 0 ? (rows[first]?.index ?? 0) : 0;
    // Each part has its position among the entries. A message's details come just before the next message.
    const parts = [
      ...exchanges.flatMap((exchange, index) => {
        const end = exchanges[index + 1]?.start ?? (isAtWork ? 0 : length);
        return end > from
          ? {
              position: end - 0.5,
              node: <Details key={`details ${index}`} agent={agent} exchange={exchange} end={end} />,
            }
          : [];
      }),
      ...notes
        .filter((note) => note.agent === agent && note.position >= from)
        .map((note) => ({ position: note.position - 0.25, node: <NoteRow key={note.id} note={note} /> })),
      ...rows
        .slice(first)
        .map(({ entry, index }) => ({ position: index, node: <EntryRow key={index} entry={entry} /> })),
    ];
    return parts.sort((a, b) => a.position - b.position).map(({ node }) => node);
  }, [agent, rows, first, exchanges, notes, isAtWork, length]);

  return (
    <>
      {settled.length === 0 && !isAtWork && <Welcome />}
      {earlier}
      {settled}
      <Tail agent={agent} />
    </>
  );
});

function NoteRow({ note }: { note: Note }): ReactNode {
  if (note.type === "warning") return <Warning text={note.text} />;
  return (
    <div className="note card" role="status">
      <code className="clip">{plainText(note.title)}</code>
      {note.text && <pre tabIndex={0}>{plainText(note.text)}</pre>}
      {note.changes && <ChangeList {...note.changes} />}
    </div>
  );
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
