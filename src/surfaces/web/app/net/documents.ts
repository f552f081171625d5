// The files in a chat's own folder.
import { baseName } from "../ui/paths.ts";
import { fetchApi } from "./api.ts";

const DOWNLOAD_BEGUN_MS = 60_000;

export const fetchDocument = (sessionId: string, name: string): Promise<Response> =>
  fetchApi(`/sessions/${sessionId}/documents/${name.split("/").map(encodeURIComponent).join("/")}`);

/** A plain link could not carry the token. */
export async function downloadDocument(sessionId: string, name: string): Promise<void> {
  const bytes = new Blob([await (await fetchDocument(sessionId, name)).blob()], { type: "application/octet-stream" });
  const href = URL.createObjectURL(bytes);
  Object.assign(document.createElement("a"), { href, download: baseName(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_BEGUN_MS);
}
