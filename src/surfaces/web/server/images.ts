import type { Hub } from "../../../protocol/index.ts";
import { imageTypeOf } from "../api.ts";
import { HttpError } from "./errors.ts";

/** A session keeps the versions of files by their hash too, and those must not be served as a page. */
export function imageOf(hub: Hub, id: string, hash: string): Response {
  const bytes = hub.image(id, hash);
  const type = bytes && imageTypeOf(bytes);
  if (!type) throw new HttpError("not-found", "This session has no such image. Attach it again.");
  return new Response(new Uint8Array(bytes), { headers: { "Content-Type": type, "Cache-Control": "no-store" } });
}
