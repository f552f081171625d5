// Taking turns back: the button on a message, and the fold that then holds them.

import { ChevronRight, Undo2 } from "lucide-react";
import { memo, type NamedExoticComponent, type ReactNode } from "react";
import { describeNotice } from "../../../../display/index.ts";
import type { Entry } from "../../../../protocol/index.ts";
import { useSession, useUnfolded } from "../session/context.ts";
import { runSlash } from "../session/slash.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { StepRow } from "./step-row.tsx";

/** `index` is that of the entry, which follows the turns that it took back. */
export type Rewind = Extract<Entry, { type: "rewound" }> & { index: number };

/** Without those that a later one has taken back in turn. */
export function rewindsIn(entries: readonly Entry[]): Rewind[] {
  const all = entries.flatMap((entry, index) => (entry.type === "rewound" ? { ...entry, index } : []));
  return all.filter(({ index }) => !all.some((later) => later.from <= index && index < later.index));
}

/** A message of the user's. `seq` names its turn. */
export const UserMessage: NamedExoticComponent<{ entry: Entry; seq: number }> = memo(({ entry, seq }) => {
  const session = useSession();
  const action = useAction();
  return (
    <>
      <div className="turn">
        <button
          type="button"
          className="button quiet icon"
          aria-label="Rewind to here"
          title="Rewind to here"
          onClick={() => action.run(() => runSlash(session, `/rewind @${seq}`))}
        >
          <Undo2 />
        </button>
        <StepRow entry={entry} />
      </div>
      <Problem text={action.problem} />
    </>
  );
});

export function RewoundTurns({
  agent,
  rewind,
  children,
}: {
  agent: string;
  rewind: Rewind;
  children: ReactNode;
}): ReactNode {
  const { state } = useSession();
  const [isOpen, toggle] = useUnfolded(`${agent}/rewound/${rewind.index}`);
  return (
    <div className="rewound">
      <button type="button" className="aside" aria-expanded={isOpen} onClick={toggle}>
        <Undo2 /> {describeNotice(state, rewind)} <ChevronRight className="chevron" />
      </button>
      {isOpen && <div className="conversation">{children}</div>}
    </div>
  );
}
