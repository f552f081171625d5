import { memo, type NamedExoticComponent, type ReactNode, useState } from "react";
import { countChanges, counted, diffLines, spelledOut } from "../../../../text/index.ts";

const CHANGES: Record<string, string> = { "+": "added", "-": "removed" };

/** `most` lines show until the rest are asked for. */
export const Diff: NamedExoticComponent<{ diff: string; most?: number }> = memo(({ diff, most = 400 }) => {
  const [isWhole, setWhole] = useState(false);
  const lines = diffLines(spelledOut(diff.replace(/\r$/gm, "")));
  const shown = isWhole || lines.length <= most + 2 ? lines : lines.slice(0, most);
  return (
    <div className="diff">
      {shown.map(({ number, text }, index) => (
        <div key={index} className={`diff-line ${(number !== undefined && CHANGES[text.charAt(0)]) || ""}`}>
          <span>{number}</span>
          <span>{number !== undefined && text.charAt(0)}</span>
          <code>{number === undefined ? text : text.slice(1)}</code>
        </div>
      ))}
      {shown !== lines && (
        <button type="button" className="diff-more" onClick={() => setWhole(true)}>
          Show {counted(lines.length - most, "more line")}
        </button>
      )}
    </div>
  );
});

export function DiffStat({ diffs }: { diffs: string[] }): ReactNode {
  const counts = diffs.map(countChanges);
  const sum = (change: "added" | "removed") => counts.reduce((total, count) => total + count[change], 0);
  return (
    <span className="diff-stat">
      {sum("added") > 0 && <span className="code-added">+{sum("added")}</span>}
      {sum("removed") > 0 && <span className="code-removed">−{sum("removed")}</span>}
    </span>
  );
}
