// Tool calls: a line that says what was done, which opens to what came of it.

import { Check, ChevronRight, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { answerIn, asksUser, refusalIn, toolDisplay, withoutExitZero } from "../../../../display/index.ts";
import type { CallEntry, OpenCall } from "../../../../protocol/index.ts";
import { counted, isDiff, lastStates, oneLine, plainText, withoutMarkup } from "../../../../text/index.ts";
import { StatusIcon } from "../fleet/status-icon.tsx";
import { Images } from "../images/images.tsx";
import { Diff, DiffStat } from "../text/diff.tsx";

const MAX_LINES = { output: 4, diff: 12 };

export function CallCard({ call, isCompact }: { call: CallEntry; isCompact?: boolean }): ReactNode {
  const { tool, label, ok, text, diff = "" } = call;
  const hasDiff = isDiff(diff);
  const [isOpen, setOpen] = useState(hasDiff && !isCompact);
  const { preview } = toolDisplay(tool);
  const refused = refusalIn(call);
  const answer = answerIn(call);
  const tail = preview === "end" && !isCompact && !refused && endOf(withoutExitZero(text));
  const lines = ok && preview === "count" && !call.images ? text.trimEnd().split("\n").length : 0;
  return (
    <div className="call">
      <button type="button" className="call-head" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {ok ? <Check /> : <X className="toned bad" role="img" aria-label="Failed" />}
        <CallTitle tool={tool} label={label} />
        {hasDiff && <DiffStat diffs={[diff]} />}
        {lines > 1 && <span className="call-note">{counted(lines, "line")}</span>}
        <ChevronRight className="chevron" />
      </button>
      {isOpen &&
        (hasDiff ? (
          <Diff diff={diff} most={MAX_LINES.diff} />
        ) : (
          <pre className="output" tabIndex={0}>
            {plainText(lastStates(text))}
          </pre>
        ))}
      <Images images={call.images} />
      {!isOpen && refused && <p className="call-refusal">{refused}</p>}
      {!isOpen && answer && <p className="muted small as-written">Answer: {oneLine(answer, 400)}</p>}
      {!isOpen && tail && <pre className="output preview">{tail}</pre>}
    </div>
  );
}

export function OpenCallCard({
  call: { tool, label, output },
  isActive,
}: {
  call: OpenCall;
  isActive: boolean;
}): ReactNode {
  return (
    <div className="call">
      <div className="call-head">
        <StatusIcon status={label !== undefined && isActive ? "running" : "queued"} />
        <CallTitle tool={tool} label={label} />
      </div>
      {output.trim() && <pre className="output preview">{endOf(output)}</pre>}
    </div>
  );
}

function CallTitle({ tool, label = "" }: { tool: string; label?: string }): ReactNode {
  return (
    <span className="clip">
      <b>{oneLine(toolDisplay(tool).title, 40)}</b>{" "}
      {oneLine(asksUser(tool) ? withoutMarkup(label.replaceAll(" ⏎ ", "\n")) : label)}
    </span>
  );
}

const endOf = (output: string): string =>
  plainText(lastStates(output.trimEnd().split("\n").slice(-MAX_LINES.output).join("\n")));
