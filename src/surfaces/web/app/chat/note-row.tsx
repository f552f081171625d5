import type { ReactNode } from "react";
import { plainText } from "../../../../text/index.ts";
import { Warning } from "../session/banners.tsx";
import type { Note } from "../session/notes.ts";
import { ChangeList } from "../text/change-list.tsx";
import { CopyButton } from "../ui/copy-button.tsx";

/** Wrapping would break columns that are lined up with spaces. */
const hasColumns = (line: string): boolean => /\S {2,}\S/.test(line);

export function NoteRow({ note }: { note: Note }): ReactNode {
  if (note.type === "warning") return <Warning text={note.text} />;
  const text = plainText(note.text);
  return (
    <div className="note card" role="status">
      <code className="clip">{plainText(note.title)}</code>
      {note.type === "uncopied" ? (
        <>
          <p className="uncopied">
            The browser did not allow copying. Press the button, or select the text below.
            <CopyButton text={note.text} label="Copy the text" />
          </p>
          <pre className="wrapped to-select" tabIndex={0}>
            {text}
          </pre>
        </>
      ) : (
        <>
          {text && (note.isProse ? <p>{text}</p> : <Lines text={text} />)}
          {note.changes && <ChangeList {...note.changes} />}
        </>
      )}
    </div>
  );
}

function Lines({ text }: { text: string }): ReactNode {
  // The output of a job can have thousands of lines, so those of one sort share an element.
  const parts: { text: string; isTable: boolean }[] = [];
  for (const line of text.split(/(?<=\n)/)) {
    const [last, isTable] = [parts.at(-1), hasColumns(line)];
    if (last?.isTable === isTable) last.text += line;
    else parts.push({ text: line, isTable });
  }
  return (
    <pre tabIndex={0}>
      {parts.map((part, index) => (
        <span key={index} className={part.isTable ? undefined : "wrapped"}>
          {part.text}
        </span>
      ))}
    </pre>
  );
}
