// Choosing a folder on the server's machine to attach, and trusting its settings.
import { readdir, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Hono } from "hono";
import * as z from "zod";
import { refusal, wholePath } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import type { FolderListing, TrustListing } from "../api.ts";
import type { Backend } from "./backend.ts";
import { bodyOf } from "./body.ts";
import { HttpError } from "./errors.ts";

const trustRequest = z.strictObject({ folder: z.string(), settings: z.array(z.string()) });

export function folderRoutes(backend: Backend): Hono {
  const listing = (folder: string): TrustListing => ({ settings: backend.untrusted(folder)?.settings ?? [] });
  return new Hono()
    .get("/folders", async (context) => context.json(await listFolder(context.req.query("path") || "~")))
    .get("/trust", (context) => context.json(listing(typedPath(context.req.query("folder") ?? ""))))
    .post("/trust", async (context) => {
      const request = await bodyOf(context, trustRequest);
      const folder = typedPath(request.folder);
      const review = backend.untrusted(folder);
      if (review && !isDeepStrictEqual(review.settings, request.settings))
        throw refusal("The folder's settings have changed since they were shown. Look at them again.");
      review?.trust();
      return context.json(listing(folder));
    });
}

const typedPath = (typed: string): string => wholePath(typed, homedir());

async function listFolder(typed: string): Promise<FolderListing> {
  const wanted = typedPath(typed);
  const [path, names] = await Promise.all([realpath(wanted), readdir(wanted)]).catch(() => {
    throw new HttpError("not-found", `${oneLine(wanted, 200)} is not a folder that can be opened.`);
  });
  const shown = names.filter((name) => !name.startsWith("."));
  const stats = await Promise.all(shown.map((name) => stat(join(path, name)).catch(() => undefined)));
  const folders = shown.filter((_, index) => stats[index]?.isDirectory()).sort((a, b) => a.localeCompare(b));
  return { path, parent: dirname(path) === path ? null : dirname(path), folders };
}
