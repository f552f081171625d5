// What the tools that change files share.
import { type Agent, agentOf, type FileChange, fileKey, labelOf, refusal } from "../../protocol/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import type { ToolContext, ToolResult } from "../loop/index.ts";
import { hashAt, type PathResolver } from "../workspace/index.ts";

export function hasSeen(context: ToolContext, { name }: ResolvedPath, hash: string | undefined): boolean {
  const read = context.seen(name);
  return read !== undefined && read.hash === hash && read.lines === undefined;
}

/** The other agent whose change to a file this one has not seen. */
export function unseenWriter(context: ToolContext, { name }: ResolvedPath): Agent | undefined {
  const writer = context.state.writers[fileKey(context.state, context.agent.id, name)];
  const read = context.seen(name);
  if (!writer || (read?.hash === writer.hash && read.lines === undefined)) return undefined;
  const other = writer.agent === context.agent.id ? writer.earlier : writer.agent;
  return other === undefined ? undefined : agentOf(context.state, other);
}

/** Says why the agent's picture of a file is not its present content, and who changed it. */
export function unseenChange(context: ToolContext, resolved: ResolvedPath, hash: string): Error {
  const { name } = resolved;
  const read = context.seen(name);
  const writer = unseenWriter(context, resolved);
  const who = writer && labelOf(writer);
  let why = who ? `was written by ${who}, and you have not read it` : "exists, and you have not read it";
  if (read?.hash === hash)
    why = `is longer than the part that you have seen${who ? `, and was last changed by ${who}` : ""}`;
  else if (read) why = `was changed ${who ? `by ${who} ` : ""}since you read it`;
  const way = who ? "" : " A file that cannot be read whole can be deleted first.";
  return refusal(
    `${name} ${why}. Nothing was changed. Read all of it and try again, or use edit_file for a part.${way}`,
  );
}

/** Tells from the files themselves whether changes that were journaled just before a crash were made. */
export const recoverWith =
  (paths: PathResolver) =>
  (changes: readonly FileChange[]): ToolResult | undefined => {
    const now = changes.map(({ path }) => hashAt(paths.entry(path)));
    const names = changes.map(({ path }) => path).join(" and ");
    if (changes.every(({ after }, index) => now[index] === after)) return { text: `The change to ${names} was made.` };
    if (changes.every(({ before }, index) => now[index] === before)) return undefined;
    return {
      ok: false,
      text: `Outcome unknown: Flotilla was interrupted, and ${names} has changed since. Read it to see whether your change is in it.`,
    };
  };
