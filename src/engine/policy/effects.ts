// What a tool call will do, as its tool declares it. Permissions, ordering and recovery read nothing else.
import type { ResolvedPath } from "../../util/index.ts";
import { isReadOnlyCommand } from "./programs.ts";

export interface Effects {
  reads?: ResolvedPath[];
  writes?: ResolvedPath[];
  command?: string;
  /** The command is not to be tried in the sandbox. */
  unsandboxed?: boolean;
  /** The command goes on after the call has ended. */
  background?: boolean;
  /** The web host that it fetches from. */
  host?: string;
  /** The MCP server that it calls. */
  server?: string;
  /** The skill that it uses. */
  skill?: string;
  /** It runs code whose effects Flotilla cannot know. */
  opaque?: "reads" | "writes";
  /** It acts on the fleet, and either `returns` at once or `waits` for other agents. */
  fleet?: "returns" | "waits";
  /** It starts an agent, or many, which will write to `scope`. */
  delegates?: { kind: string; scope: ResolvedPath[]; isMany?: boolean };
  /** Running it again after a crash does no harm. */
  repeatable: boolean;
}

const LONGEST_PATH = 4096;

/** A call waits for each earlier call of its reply that has a tag which it `follows`. All others run in parallel. */
export interface CallOrder {
  tags: string[];
  follows: string[];
}

/** Tags stand in for comparing every pair of calls, which a reply with thousands of them could not afford. */
export function orderOf({ reads = [], writes = [], command, opaque, fleet }: Effects): CallOrder {
  const order: CallOrder = { tags: [], follows: [] };
  const add = (applies: boolean, tags: string[], follows: string[]) => {
    if (!applies) return;
    order.tags.push(...tags);
    order.follows.push(...follows);
  };
  const mayReadAnything = command !== undefined || opaque !== undefined;
  const mayWriteAnything = opaque === "writes" || (command !== undefined && !isReadOnlyCommand(command));
  add(fleet !== undefined, fleet === "returns" ? ["fleet"] : [], ["fleet", "writes", "writes anything"]);
  add(mayReadAnything, ["reads anything"], ["writes", "writes anything"]);
  add(mayWriteAnything, ["writes anything"], ["reads", "writes", "reads anything"]);
  add(reads.length > 0, ["reads"], ["writes anything"]);
  add(writes.length > 0, ["writes"], ["reads anything", "writes anything"]);
  for (const path of reads) add(true, tagsAt("read", path), tagsMeeting("write", path));
  for (const path of writes)
    add(true, tagsAt("write", path), [...tagsMeeting("read", path), ...tagsMeeting("write", path)]);
  return order;
}

/** A path too long for any file system is cut, so that its many folders cost nothing. */
const foldersAbove = (path: string): string[] =>
  [...path.slice(0, LONGEST_PATH).matchAll(/\/(?=.)/gs)].map(({ index }) => path.slice(0, index) || "/");

const tagsAt = (access: string, { real }: ResolvedPath): string[] => [
  `${access} of ${real}`,
  ...foldersAbove(real).map((folder) => `${access} below ${folder}`),
];

/** Those of an access to the path itself, to a folder above it, or to something below it. */
const tagsMeeting = (access: string, { real }: ResolvedPath): string[] => [
  `${access} below ${real}`,
  ...[real, ...foldersAbove(real)].map((path) => `${access} of ${path}`),
];
