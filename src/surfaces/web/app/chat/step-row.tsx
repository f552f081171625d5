import { CornerDownRight, FoldVertical, GitFork, type LucideIcon, RotateCw } from "lucide-react";
import { memo, type NamedExoticComponent, type ReactNode } from "react";
import { describeNotice, isResumption, type RunId, runAt } from "../../../../display/index.ts";
import { agentOf, type Entry } from "../../../../protocol/index.ts";
import { formatDuration, oneLine } from "../../../../text/index.ts";
import { StatusIcon } from "../fleet/status-icon.tsx";
import { Images } from "../images/images.tsx";
import { useSession } from "../session/context.ts";
import { panelOf } from "../session/overlays.ts";
import { Excerpt } from "../text/excerpt.tsx";
import { Markdown } from "../text/markdown.tsx";
import { CallCard } from "./call-card.tsx";

/** An entry as it looks in the chat and in a timeline alike. `isCompact` leaves diffs folded. */
export const StepRow: NamedExoticComponent<{ entry: Entry; isCompact?: boolean }> = memo(({ entry, isCompact }) => {
  const { state } = useSession();
  switch (entry.type) {
    case "heard":
      return (
        <div className={entry.kind === "user" ? "message" : "incoming"}>
          {entry.from && (
            <div className="muted small">
              {entry.kind === "finding" ? "Finding" : "Message"} from {agentOf(state, entry.from).ref}
            </div>
          )}
          <Images images={entry.images} />
          <Excerpt text={entry.text} />
        </div>
      );
    case "said":
      return <Markdown text={entry.text} />;
    case "thought":
      return (
        <details className="reasoning">
          <summary>Reasoning</summary>
          <Markdown text={entry.text} />
        </details>
      );
    case "call":
      return <CallCard call={entry} isCompact={isCompact} />;
    case "delegated":
    case "returned":
      return <AgentUpdate {...entry} />;
    case "answered":
      return aside(CornerDownRight, describeNotice(state, entry));
    case "retried":
      return aside(RotateCw, describeNotice(state, entry));
    case "compacted":
    case "rewound":
      return aside(FoldVertical, describeNotice(state, entry));
    case "ended":
      return null;
  }
});

const aside = (Icon: LucideIcon, text: string): ReactNode => (
  <p className="aside">
    <Icon /> {text}
  </p>
);

function AgentUpdate({ type, ...id }: RunId & { type: "delegated" | "returned" }): ReactNode {
  const session = useSession();
  const { agent, run } = runAt(session.state, id);
  const beginning = isResumption(agent, id.run) ? "resumed" : "started";
  const ending = `${run.status} ${run.status === "completed" ? "in" : "after"} ${formatDuration(run.activeMs)}`;
  return (
    <button type="button" className="aside" onClick={() => panelOf(session).set({ agent: agent.id })}>
      {type === "delegated" ? <GitFork /> : <StatusIcon status={run.status} />}
      <span className="clip">
        {agent.ref} {type === "delegated" ? beginning : ending} · {oneLine(run.description)}
      </span>
    </button>
  );
}
