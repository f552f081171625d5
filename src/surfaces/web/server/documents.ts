// The files in a private chat's own folder.
import { createReadStream, existsSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, join, relative, sep } from "node:path";
import { Readable } from "node:stream";
import { oneLine, type SessionListing } from "../../../protocol/index.ts";
import type { DocumentListing } from "../api.ts";
import { Rejection } from "./errors.ts";

export async function documentsOf({ isPrivate, cwd }: SessionListing): Promise<DocumentListing[]> {
  const entries = isPrivate && existsSync(cwd) ? await readdir(cwd, { recursive: true, withFileTypes: true }) : [];
  const listings = await Promise.all(
    entries
      .filter((entry) => entry.isFile())
      .map(async ({ parentPath, name }) => {
        const path = join(parentPath, name);
        // An agent may have moved it since.
        const stats = await stat(path).catch(() => undefined);
        return stats ? { name: relative(cwd, path), bytes: stats.size, modifiedAt: stats.mtimeMs } : [];
      }),
  );
  return listings.flat().sort((a, b) => b.modifiedAt - a.modifiedAt);
}

/** Always an attachment, since a page shown from here could read the token. */
export async function download({ isPrivate, cwd }: SessionListing, name: string): Promise<Response> {
  const path = await realpath(join(cwd, name)).catch(() => "");
  if (!isPrivate || !path.startsWith(cwd + sep) || !(await stat(path)).isFile())
    throw new Rejection("not-found", `This chat has no document called ${oneLine(name, 100)}.`);
  const encoded = encodeURIComponent(basename(path)).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return new Response(Readable.toWeb(createReadStream(path)) as ReadableStream, {
    headers: {
      "Content-Type": "application/octet-stream",
      "Content-Disposition": `attachment; filename*=UTF-8''${encoded}`,
    },
  });
}
