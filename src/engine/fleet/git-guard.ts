// Git commands that could take another's work away. No rule settles these.
import { agentOf, isolatorOf, labelOf, rootOf, subagentsOf } from "../../protocol/index.ts";
import { discardsChanges, isReadOnlyCommand, type Objection, touchesStash } from "../policy/index.ts";
import { hasUncommitted } from "../workspace/index.ts";
import { guardCheckout } from "./checkout-guard.ts";
import type { SessionServices } from "./services.ts";

const SHARED_STASH: Objection = {
  type: "deny",
  reason:
    "All worktrees share one stash, with the user's own entries in it, so git stash is refused here. Copy files aside instead.",
};

const PASSING_STASH: Objection = {
  type: "deny",
  reason:
    "You may be moved to another machine, and only your files go with you, so git stash is refused here. Copy files aside within your folder instead.",
};

export async function guardGit(services: SessionServices, self: string, command: string): Promise<Objection[]> {
  const astray = guardCheckout(services, self, command);
  if (astray.length > 0) return astray;
  if (services.setup.worker && touchesStash(command)) return [PASSING_STASH];
  // A worktree from journal format 1 is linked to the user's repository.
  const { worktree } = isolatorOf(services.ledger.state, self) ?? {};
  if (worktree && worktree.openedAt === undefined && touchesStash(command)) return [SHARED_STASH];
  return discardsChanges(command) ? othersWork(services, self) : [];
}

async function othersWork(services: SessionServices, self: string): Promise<Objection[]> {
  const { state } = services.ledger;
  const prefix = isolatorOf(state, self) ? `${rootOf(state, self)}/` : "";
  const isNear = (agent: string) => isolatorOf(state, agent) === isolatorOf(state, self);
  const written = Object.entries(state.writers).flatMap(([key, { agent, earlier }]) => {
    const path = key.startsWith(prefix) ? key.slice(prefix.length) : "/";
    const other = agent === self ? earlier : agent;
    return other && !path.startsWith("/") ? { path, agent: other } : [];
  });
  const jobs = Object.values(state.jobs).filter(
    ({ agent, command }) => agent !== self && isNear(agent) && !isReadOnlyCommand(command),
  );
  const sessions = subagentsOf(state).flatMap(({ id, runs }) => (runs[0]?.session ? { agent: id } : []));
  // A command or another session may have changed any file.
  const paths = jobs.length + sessions.length > 0 || state.starter ? ["."] : written.map(({ path }) => path);
  const { pathsOf, commandEnv } = services.workspaces;
  if (paths.length === 0 || !(await hasUncommitted(pathsOf(self).root, paths, commandEnv))) return [];
  const others = new Set([...written, ...jobs, ...sessions].map(({ agent }) => agent));
  const names = [...others].slice(0, 5).map((id) => labelOf(agentOf(state, id)));
  return [
    {
      type: "ask",
      reason: `it could discard the uncommitted work of ${names.join(", ") || "the session that started this one"}`,
    },
  ];
}
