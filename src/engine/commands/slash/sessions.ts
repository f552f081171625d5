// Commands on the session as a whole. Most take the surface out of it.

import { cpSync } from "node:fs";
import { describeLeftToWorkers } from "../../../display/index.ts";
import {
  type FleetState,
  isLive,
  liveAgents,
  type Menu,
  mainOf,
  type NewEvent,
  type Reply,
  refusal,
  runOf,
} from "../../../protocol/index.ts";
import { counted, formatLocalTime, formatTable, shortId } from "../../../text/index.ts";
import { copyOfConversation, imagesEverIn, turnsOf } from "../../changes/index.ts";
import type { SessionServices } from "../../fleet/index.ts";
import {
  createSession,
  findSession,
  listSessions,
  renaming,
  type SessionSummary,
  seemsOwned,
} from "../../journal/index.ts";
import { blobsOf } from "../../workspace/index.ts";
import type { Handlers } from "../context.ts";

export const sessionCommands: Handlers<"new" | "clear" | "rename" | "fork" | "resume" | "quit" | "detach"> = {
  new: startAnother,
  clear: startAnother,

  rename({ ledger }, title) {
    ledger.commit([renaming(title)]);
    return `This session is now called "${ledger.state.title}".`;
  },

  fork(services) {
    const { ledger } = services;
    const { state } = ledger;
    if (turnsOf(ledger).length === 0) throw refusal("There is no conversation to copy yet.");
    if (isLive(mainOf(state)))
      throw refusal("The main agent is in the middle of a turn. Wait for it, or stop it with Esc or /halt.");
    const { id, workspace, folder } = createNext(services, (main) => copyOfConversation(ledger, main));
    for (const { hash } of imagesEverIn(ledger)) {
      const bytes = services.workspaces.blobs.read(hash);
      if (bytes) blobsOf(folder).keep(bytes);
    }
    // A private chat's documents belong to its conversation.
    if (state.ownFolder) cpSync(state.ownFolder, workspace, { recursive: true, verbatimSymlinks: true });
    const back = `/resume ${shortId(state.sessionId)} goes back to the original.`;
    return {
      text: `This is session ${id}, a copy of the conversation.${leftBehind(state) || ` ${back}`}`,
      switchTo: id,
    };
  },

  resume(services, prefix?: string) {
    const { state } = services.ledger;
    const { home, cwd } = services.setup.request;
    checkFree(state);
    if (!prefix) {
      const sessions = state.ownFolder
        ? listSessions(home).filter((each) => each.isPrivate || each.cwd === cwd)
        : listSessions(home, cwd);
      const menu = menuOf(sessions.filter(({ id }) => id !== state.sessionId));
      const list = formatTable(menu.options.map(({ label, detail = "" }) => [detail, label]));
      if (list) return { text: list, menu };
      return state.ownFolder ? "There is no other chat." : "This folder has no other session.";
    }
    const { id } = findSession(home, prefix);
    if (id === state.sessionId) throw refusal("That is this session.");
    return { text: `Moved to session ${id}.${leftBehind(state)}`, switchTo: id };
  },

  quit: () => ({ text: "", quit: true }),

  detach: () => ({ text: "The session goes on without you. There is nothing to detach it from.", detach: true }),
};

function startAnother(services: SessionServices): Reply {
  const { id } = createNext(services);
  return { text: `Started session ${id}.${leftBehind(services.ledger.state)}`, switchTo: id };
}

/** A copy keeps every override. A fresh session leaves out those that belong to the work in hand. */
function createNext(
  { ledger: { state }, setup }: SessionServices,
  copy?: (main: string) => NewEvent[],
): ReturnType<typeof createSession> {
  checkFree(state);
  const { code: _, agentConcurrency: __, ...lasting } = state.choices;
  const { home, cwd } = setup.request;
  return createSession(
    { home, cwd: state.ownFolder ? undefined : cwd },
    { kind: mainOf(state).kind, follows: state.sessionId, choices: copy ? state.choices : lasting, copy },
  );
}

function checkFree({ starter }: FleetState): void {
  if (starter) throw refusal("Another session started this one, and waits for its result. Use another terminal.");
}

function leftBehind(state: FleetState): string {
  const unfinished = liveAgents(state);
  if (unfinished.length === 0) return "";
  const others = unfinished.some((agent) => runOf(agent).session) ? " Its background sessions work on meanwhile." : "";
  const remote = describeLeftToWorkers(state);
  return ` The last one had ${counted(unfinished.length, "agent")} at work: /resume ${shortId(state.sessionId)} goes on with it.${others}${remote && ` ${remote}`}`;
}

/** The workspace's earlier sessions, newest first. */
export const sessionMenu = (home: string, cwd: string): Menu => menuOf(listSessions(home, cwd));

function menuOf(all: readonly SessionSummary[]): Menu {
  const sessions = all.filter(({ blank, problem }) => !blank && !problem);
  const options = sessions.map((session) => ({
    value: session.id,
    label: session.title || "(no message)",
    detail: `${formatLocalTime(session.updatedAt).slice(0, -3)}  ${shortId(session.id)}${seemsOwned(session) ? "  live" : ""}`,
  }));
  return { title: "Go on with an earlier session", command: "/resume", options, search: "filter" };
}
