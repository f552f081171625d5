// The subcommands that need no open session.
import {
  exportSession,
  homeOf,
  type Location,
  listSessions,
  reviewTrust,
  seemsOwned,
  workspaceOf,
} from "../engine/index.ts";
import { asMisuse } from "../protocol/index.ts";
import { formatLocalTime, formatTable, plainText } from "../text/index.ts";
import { err, out } from "./streams.ts";

export function printSessions({ cwd }: Location): void {
  const sessions = listSessions(homeOf({}), cwd && workspaceOf({ cwd })).filter(({ blank }) => !blank);
  if (sessions.length === 0) {
    out("There are no sessions yet.");
    return;
  }
  const rows = sessions.map((session) => {
    const state = session.problem ? "unreadable" : seemsOwned(session) ? "open" : "closed";
    return [
      session.id,
      formatLocalTime(session.updatedAt),
      state,
      session.cwd,
      session.starter ? `(background) ${session.title}` : session.title,
    ];
  });
  out(plainText(formatTable([["Id", "Last active", "State", "Workspace", "Began with"], ...rows])));
  for (const { problem } of sessions) if (problem) err(plainText(`warning: ${problem}`));
}

export function printExport(id: string): void {
  out(asMisuse(() => exportSession(homeOf({}), id)).trimEnd());
}

export function trust({ cwd }: Location): void {
  const review = reviewTrust({ cwd });
  review?.trust();
  const lines = review?.settings.map(({ text }) => text) ?? [];
  const folder = workspaceOf({ cwd });
  if (lines.length === 0) out(plainText(`Nothing in ${folder} needs trust.`));
  else out(plainText(`Trusted in ${folder}, until they change:\n${lines.map((line) => `  ${line}`).join("\n")}`));
}
