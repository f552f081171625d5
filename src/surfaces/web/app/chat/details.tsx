import { ChevronRight } from "lucide-react";
import { memo, type NamedExoticComponent, type ReactNode } from "react";
import { type Tally, tallyOfMessage, tallyOfTask } from "../../../../display/index.ts";
import { agentOf, type Exchange, tokensOf, transcriptOf, type View } from "../../../../protocol/index.ts";
import { formatCount, formatUsd } from "../../../../text/index.ts";
import { useSession, useUnfolded } from "../session/context.ts";
import { ExternalLink } from "../text/external-link.tsx";
import { CopyButton } from "../ui/copy-button.tsx";

interface DetailsProps {
  agent: string;
  exchange: Exchange;
  /** Where it ends among the entries. */
  end: number;
}

/** What one message of the user's led to. */
export const Details: NamedExoticComponent<DetailsProps> = memo(({ agent, exchange, end }) => {
  const { view } = useSession();
  const part = transcriptOf(view.transcripts, agent).entries.slice(exchange.start, end);
  const answer = part.findLast((entry) => entry.type === "said");
  if (part.every(({ type }) => type === "heard")) return null;
  return (
    <Fold
      name={`${agent}/details/${exchange.start}`}
      tally={({ state, transcripts }) => tallyOfMessage(state, transcripts, agent, exchange)}
    >
      {answer && <CopyButton text={answer.text} label="Copy the answer" />}
    </Fold>
  );
});

/** The same for a task that the user started. */
export function TaskDetails({ task }: { task: string }): ReactNode {
  return (
    <Fold
      name={`${task}/details`}
      tally={({ state, transcripts }) => tallyOfTask(state, transcripts, state.mainId, task)}
    />
  );
}

function Fold({ name, tally, children }: { name: string; tally(view: View): Tally; children?: ReactNode }): ReactNode {
  const [isOpen, toggle] = useUnfolded(name);
  return (
    <div className="details">
      <button type="button" className="button quiet" aria-expanded={isOpen} onClick={toggle}>
        Details <ChevronRight className="chevron" />
      </button>
      {children}
      {isOpen && <Figures tally={tally} />}
    </div>
  );
}

function Figures({ tally }: { tally(view: View): Tally }): ReactNode {
  const { state, view } = useSession("fleet");
  const { dispatched, searches, pages, usage } = tally(view);
  const subagents = dispatched.filter((run) => !agentOf(state, run.agent).map);
  const maps = [...new Set(dispatched.flatMap((run) => agentOf(state, run.agent).map ?? []))];
  const figures = {
    "Sub-agents dispatched": formatCount(subagents.length),
    ...(maps.length > 0 && { "Map items started": formatCount(maps.reduce((sum, { next }) => sum + next, 0)) }),
    "Web searches": formatCount(searches),
    "Pages read": formatCount(pages.length),
    Tokens: formatCount(tokensOf(usage)),
    Cost: usage.costUsd === null ? "Unknown" : formatUsd(usage.costUsd),
  };
  return (
    <div className="card details-body">
      <dl>
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      <p className="muted small">
        {formatCount(usage.inputTokens)} tokens in and {formatCount(usage.outputTokens)} out, sub-agents included.
        {maps.length > 0 && " The searches and pages of a map's items are not counted."}
      </p>
      {pages.length > 0 && (
        <ul className="small" aria-label="Pages read">
          {pages.map((page) => (
            <li key={page} className="clip">
              <ExternalLink href={page}>{page}</ExternalLink>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
