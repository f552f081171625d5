// Promise 3: no agent overwrites a change that it has not seen, or writes where it may not.
import { type Run, replay } from "../history.ts";
import type { World } from "../world.ts";

const covers = ({ paths = [] }: Run, path: string): boolean =>
  paths.some((scope) => new RegExp(`^${scope.replace("*", "[^/]*")}(/|$)`).test(path));

export function* overwritesAreSeen({ history }: World): Generator<string> {
  /** By a file's content: who wrote it, and what that agent knew by then. */
  const origins = new Map<string, { agent: string; known: string }>();
  for (const [entry, roster] of replay(history)) {
    if (entry.type === "answered") {
      const { agent, request, reply } = entry;
      const known = request.prompt + JSON.stringify(reply.calls);
      for (const { id } of reply.calls) origins.set(`<${id}>`, { agent, known });
    }
    if (entry.type !== "file_replaced") continue;
    const origin = origins.get(entry.after);
    if (!origin) yield `${entry.path} holds ${entry.after}, which nobody wrote`;
    else if (!origin.known.includes(entry.before))
      yield `${roster.runOf(origin.agent).ref} overwrote ${entry.before} in ${entry.path} without having seen it`;
  }
}

export function* claimsHold({ history }: World): Generator<string> {
  for (const [entry, roster] of replay(history)) {
    if (entry.type !== "files_changed") continue;
    const lineage = roster.lineageOf(entry.agent);
    const others = roster.runs.filter((run) => run.hasStarted && !run.ending && !lineage.includes(run));
    for (const { path } of entry.changes) {
      if (lineage.some((run) => run.paths && !covers(run, path)))
        yield `${lineage[0].ref} wrote ${path}, outside its paths`;
      const holder = others.find((run) => covers(run, path));
      if (holder) yield `${lineage[0].ref} wrote ${path}, which ${holder.ref} had claimed`;
    }
  }
}
