// Commands that take the surface out of this session.

import { type FleetState, liveAgents, type Menu, mainOf, refusal, runOf } from "../../../protocol/index.ts";
import { counted, formatLocalTime, formatTable, shortId } from "../../../text/index.ts";
import { createSession, findSession, listSessions, seemsOwned } from "../../journal/index.ts";
import type { Handlers } from "../context.ts";

export const sessionCommands: Handlers<"new" | "resume" | "quit" | "detach"> = {
  new(services) {
    const { state } = services.ledger;
    checkFree(state);
    const { code: _, agentConcurrency: __, ...choices } = state.choices;
    const { home, cwd } = services.setup.request;
    const { id } = createSession(
      { home, cwd: state.ownFolder ? undefined : cwd },
      { kind: mainOf(state).kind, follows: state.sessionId, choices },
    );
    return { text: `Started session ${id}.${leftBehind(state)}`, switchTo: id };
  },

  resume(services, prefix?: string) {
    const { state } = services.ledger;
    const { home, cwd } = services.setup.request;
    checkFree(state);
    if (!prefix) {
      const menu = sessionMenu(home, cwd, state.sessionId);
      const list = formatTable(menu.options.map(({ label, detail = "" }) => [detail, label]));
      return list ? { text: list, menu } : "This folder has no other session.";
    }
    const { id } = findSession(home, prefix);
    if (id === state.sessionId) throw refusal("That is this session.");
    return { text: `Moved to session ${id}.${leftBehind(state)}`, switchTo: id };
  },

  quit: () => ({ text: "", quit: true }),

  detach: () => ({ text: "The session goes on without you. There is nothing to detach it from.", detach: true }),
};

function checkFree({ starter }: FleetState): void {
  if (starter) throw refusal("Another session started this one, and waits for its result. Use another terminal.");
}

function leftBehind(state: FleetState): string {
  const unfinished = liveAgents(state);
  if (unfinished.length === 0) return "";
  const others = unfinished.some((agent) => runOf(agent).session) ? " Its background sessions work on meanwhile." : "";
  return ` The last one had ${counted(unfinished.length, "agent")} at work: /resume ${shortId(state.sessionId)} goes on with it.${others}`;
}

/** The workspace's earlier sessions, newest first. */
export function sessionMenu(home: string, cwd: string, except?: string): Menu {
  const sessions = listSessions(home, cwd).filter(({ id, blank, problem }) => id !== except && !blank && !problem);
  const options = sessions.map((session) => ({
    value: session.id,
    label: session.title || "(no message)",
    detail: `${formatLocalTime(session.updatedAt).slice(0, -3)}  ${shortId(session.id)}${seemsOwned(session) ? "  open elsewhere" : ""}`,
  }));
  return { title: "Go on with an earlier session", command: "/resume", options, search: "filter" };
}
