// Holds the links in a report against what its writer was shown.
import { type Agent, type Citations, runOf } from "../../protocol/index.ts";
import { linksIn, pageKey } from "../../text/index.ts";

/** Undefined unless the run was about the web. `shown` holds page keys. */
export function citationsIn(result: string, agent: Agent, shown: ReadonlySet<string>): Citations | undefined {
  const pages = agent.runs.flatMap(({ sources }) => sources.filter(({ kind }) => kind === "page"));
  if (pages.length === 0 && runOf(agent).maxPages === undefined) return undefined;
  const read = new Set(pages.flatMap(({ name, movedTo = name }) => [name, movedTo].map(pageKey)));
  const others = [...new Set(linksIn(result))].filter((link) => !read.has(pageKey(link)));
  return {
    unseen: others.filter((link) => !shown.has(pageKey(link))),
    unopened: others.filter((link) => shown.has(pageKey(link))),
  };
}
