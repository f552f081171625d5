// Gets the text of one file, or says what the path is instead.
import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { oneLine, quote } from "../../text/index.ts";
import { encodePath, nameOf, type RepoPath } from "./address.ts";
import { type Api, hasStatus, type RequestContext } from "./api.ts";
import { formatSize } from "./outline.ts";
import { noSuchRef, type Repositories } from "./repositories.ts";

const MAX_BYTES = 2_000_000;
const LFS_POINTER = "version https://git-lfs.github.com/spec/";

export interface TextFile {
  text: string;
  /** In bytes, of the whole file. */
  size: number;
  /** The text is only its start. */
  cut: boolean;
}

const CONTENTS = z.object({
  type: z.string(),
  size: z.number().default(0),
  encoding: z.string().optional(),
  content: z.string().optional(),
  target: z.string().optional(),
  sha: z.string().optional(),
  submodule_git_url: z.string().nullish(),
  entries: z.array(z.object({ name: z.string() })).default([]),
});

export async function fileAt(
  { api, repositories }: { api: Api; repositories: Repositories },
  target: RepoPath,
  context: RequestContext,
): Promise<TextFile> {
  const { repo, path, ref } = target;
  const name = nameOf(target);
  const query = ref ? `?ref=${encodeURIComponent(ref)}` : "";
  const route = `${repositories.routeTo(repo)}/contents/${encodePath(path)}${query}`;
  const found = await api.json(route, CONTENTS, context, ".object").catch(async (error) => {
    if (!hasStatus(error, 404)) throw error;
    if (/no commit found/i.test(error.message)) throw noSuchRef(target);
    if (/is empty/i.test(error.message)) throw refusal(`${repo} is empty.`);
    // A missing repository is the same 404 as a missing file.
    await repositories.about(repo, context);
    throw refusal(`There is no ${name}. Paths start at the root and case counts: take one from github_map.`);
  });
  if (found.type !== "file") throw refusal(`${name} ${whatItIs(found, target)}`);

  // Over 1 MB, the content comes only raw.
  const isInline = found.encoding === "base64";
  const bytes = isInline ? Buffer.from(found.content ?? "", "base64") : await api.raw(route, MAX_BYTES, context);
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\0"))
    throw refusal(`${name} is a binary file of ${formatSize(found.size)}, or not UTF-8. Choose a text file.`);
  if (text.startsWith(LFS_POINTER)) throw refusal(`${name} is kept in Git LFS, out of reach. Choose another file.`);
  return { text: api.withoutToken(text), size: found.size, cut: !isInline && found.size > bytes.length };
}

function whatItIs(found: z.infer<typeof CONTENTS>, { repo, path }: RepoPath): string {
  const shown = (text: string) => `\n${quote(oneLine(text, 500))}`;
  if (found.type === "symlink") {
    return `is a symlink to no file of this repository. If it leads to a folder, map that:${shown(found.target ?? "")}`;
  }
  if (found.type === "submodule") {
    return `is a submodule. Map its own repository:${shown(`${found.submodule_git_url} at ref ${found.sha}`)}`;
  }
  const names = found.entries.map(({ name }) => name).join(", ");
  return `is a folder. Read a file in it, or map ${repo}/${path}. It holds:${shown(names)}`;
}
