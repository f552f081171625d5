// Lists everything under a folder, in one request unless the repository is too big for that.
import * as z from "zod";
import { isIn } from "../../util/index.ts";
import type { Api, RequestContext } from "./api.ts";

export interface Entry {
  path: string;
  /** `blob`, `tree`, or `commit` for a submodule. */
  type: string;
  sha: string;
  mode?: string;
  size?: number;
}

export interface Listing {
  folder: string;
  /** Their paths start at the root of the repository. */
  entries: Entry[];
  /** GitHub left some out. */
  truncated: boolean;
}

const TREE = z.object({
  truncated: z.boolean().default(false),
  tree: z.array(
    z.object({
      path: z.string(),
      type: z.string(),
      sha: z.string(),
      mode: z.string().optional(),
      size: z.number().optional(),
    }),
  ),
});

/** For a file, the folder that holds it. Undefined if nothing is at `path`. */
export async function list(
  api: Api,
  { route, ref, path }: { route: string; ref: string; path: string },
  context: RequestContext,
): Promise<Listing | undefined> {
  async function listTree(id: string, folder: string): Promise<Listing> {
    const treeRoute = `${route}/git/trees/${encodeURIComponent(id)}`;
    const { tree, truncated } = await api.json(`${treeRoute}?recursive=1`, TREE, context);
    // A truncated tree may lack even the folder's own files.
    const top = truncated ? (await api.json(treeRoute, TREE, context)).tree : [];
    const entries = [...top, ...tree].map((entry) => (folder ? { ...entry, path: `${folder}/${entry.path}` } : entry));
    return { folder, entries, truncated };
  }

  let listing = await listTree(ref, "");
  while (listing.truncated) {
    const above = listing.entries.filter((entry) => entry.type === "tree" && isIn(entry.path, path));
    const [nearest] = above.sort((a, b) => b.path.length - a.path.length);
    if (!nearest) break;
    listing = await listTree(nearest.sha, nearest.path);
  }
  if (listing.folder === path) return listing;

  const isFile = listing.entries.some((entry) => entry.path === path && entry.type !== "tree");
  const folder = isFile ? path.replace(/\/?[^/]+$/, "") : path;
  const entries = listing.entries.filter((entry) => !folder || entry.path.startsWith(`${folder}/`));
  return entries.length > 0 ? { ...listing, folder, entries } : undefined;
}
