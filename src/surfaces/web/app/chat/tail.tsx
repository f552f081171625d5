import type { ReactNode } from "react";
import { agentOf, callKey, isLive, transcriptOf } from "../../../../protocol/index.ts";
import { plainText, tailOf, withoutMarkup } from "../../../../text/index.ts";
import { Images } from "../images/images.tsx";
import { useSession } from "../session/context.ts";
import { streamOf } from "../session/live-session.ts";
import { Excerpt } from "../text/excerpt.tsx";
import { Markdown } from "../text/markdown.tsx";
import { OpenCallCard } from "./call-card.tsx";

const THOUGHT_SHOWN = 280;

/** The end of a conversation that is not final yet: what streams, open calls, and messages that wait to be read. */
export function Tail({ agent: id }: { agent: string }): ReactNode {
  const { state, view, isActive } = useSession(streamOf(id));
  useSession(id);
  const agent = agentOf(state, id);
  const { draft, thought, calls } = transcriptOf(view.transcripts, id);
  const open = isLive(agent) ? calls.filter((call) => !(callKey(id, call.id) in state.spawns)) : [];
  return (
    <>
      {thought && !draft && <p className="thought">{withoutMarkup(plainText(tailOf(thought, THOUGHT_SHOWN)))}</p>}
      {draft && <Markdown text={draft} />}
      {open.map((call) => (
        <OpenCallCard key={call.id} call={call} isActive={isActive} />
      ))}
      {agent.inbox.map(
        (message) =>
          message.kind === "user" && (
            <div key={message.id} className="message unread">
              <Images images={message.images} />
              <Excerpt text={message.text} />
              <div className="muted small">
                {message.quiet ? "Not read, since the fleet was halted" : "Will be read at the next step"}
              </div>
            </div>
          ),
      )}
    </>
  );
}
