import { type ReactNode, useEffect, useLayoutEffect } from "react";
import { agentOf, mapIdOf, mapOf } from "../../../../protocol/index.ts";
import { AgentViewer } from "../fleet/agent-viewer.tsx";
import { useSession } from "../session/context.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";

/** An item, as any agent is shown. One that has finished is read back from the journal. */
export function ItemViewer({ id }: { id: string }): ReactNode {
  const session = useSession(id);
  const action = useAction();
  const hasLeft = !session.state.agents[id];
  const isConnected = session.connection === "connected";
  const { retry } = mapOf(agentOf(session.state, mapIdOf(id)));
  useLayoutEffect(() => session.openItem(id), [session, id]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it may have been retried while the page was not connected
  useEffect(() => {
    if (hasLeft && isConnected) void action.run(() => session.readItem(id));
  }, [hasLeft, isConnected, retry?.seq]);

  if (session.viewOf(id).state.agents[id]?.runs.length) return <AgentViewer id={id} />;
  return action.problem ? <Problem text={action.problem} /> : <p className="muted">Reading the item…</p>;
}
