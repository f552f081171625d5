// The files in a private chat's own folder.
import { createReadStream } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { Readable } from "node:stream";
import { glob } from "tinyglobby";
import type { SessionListing } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import type { DocumentListing } from "../api.ts";
import { HttpError } from "./errors.ts";

export async function documentsOf({ isPrivate, cwd }: SessionListing): Promise<DocumentListing[]> {
  const names = isPrivate ? await glob("**", { cwd, dot: true, followSymbolicLinks: false }) : [];
  const listings = await Promise.all(
    names.map(async (name) => {
      // An agent may have moved it since.
      const stats = await stat(join(cwd, name)).catch(() => undefined);
      return stats ? { name, bytes: stats.size, modifiedAt: stats.mtimeMs } : [];
    }),
  );
  return listings.flat().sort((a, b) => b.modifiedAt - a.modifiedAt);
}

/** Always an attachment, since a page shown from here could read the token. */
export async function download({ isPrivate, cwd }: SessionListing, name: string): Promise<Response> {
  const path = await realpath(join(cwd, name)).catch(() => "");
  if (!isPrivate || !path.startsWith(cwd + sep) || !(await stat(path)).isFile())
    throw new HttpError("not-found", `This chat has no document called ${oneLine(name, 100)}.`);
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
