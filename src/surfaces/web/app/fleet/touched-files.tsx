import { ChevronRight, FileDiff } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Entry } from "../../../../protocol/index.ts";
import { isDiff, oneLine } from "../../../../text/index.ts";
import { Diff, DiffStat } from "../text/diff.tsx";

const MAX_UNFOLDED = 2;
const MAX_LINES = 12;

export function TouchedFiles({ files, entries }: { files: string[]; entries: Entry[] }): ReactNode {
  const calls = entries.filter((entry) => entry.type === "call");
  // The calls of a remote agent have no path.
  const diffsOf = (file: string) =>
    calls.flatMap(({ ok, label, path = ok ? label : undefined, diff = "" }) =>
      path === file && isDiff(diff) ? diff : [],
    );
  return files.map((path) => (
    <TouchedFile key={path} path={path} diffs={diffsOf(path)} startsOpen={files.length <= MAX_UNFOLDED} />
  ));
}

function TouchedFile({ path, diffs, startsOpen }: { path: string; diffs: string[]; startsOpen: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <div className="call">
      <button type="button" className="call-head" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <FileDiff />
        <b className="clip">{oneLine(path)}</b>
        <DiffStat diffs={diffs} />
        <ChevronRight className="chevron" />
      </button>
      {isOpen && diffs.map((diff, index) => <Diff key={index} diff={diff} most={MAX_LINES} />)}
      {isOpen && diffs.length === 0 && (
        <p className="muted small">
          No edit shows this: it was moved, deleted, changed by a command, or changed too much.
        </p>
      )}
    </div>
  );
}
