// One file from Hugging Face. It is written to a partial file, and renamed once its checksum matches.

import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, statSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { pipeline } from "node:stream/promises";
import { refusal } from "../../protocol/index.ts";
import { formatCount } from "../../text/index.ts";
import { systemCodeOf, withinTime } from "../../util/index.ts";
import { describeNetworkError, send } from "../network/index.ts";
import type { HubFile } from "./requirements.ts";

export interface Download extends HubFile {
  /** Hugging Face, or a mirror of it. */
  hub: URL;
  path: string;
  signal: AbortSignal;
  onProgress(stage: "download" | "check", bytes: number): void;
}

const MAX_REDIRECTS = 8;
const IDLE_TIMEOUT_MS = 60_000;
const DISK_ERRORS = /^E(NOSPC|DQUOT|ACCES|ROFS|FBIG|IO|ISDIR|NOENT)$/;
const RESUMES = "What has arrived is kept, and the next try goes on from there.";
const ELSEWHERE = "You can also set HF_ENDPOINT to a mirror, or use a GGUF file of your own.";

export const partOf = (path: string): string => `${path}.part`;
export const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export async function download(job: Download): Promise<void> {
  const part = partOf(job.path);
  if (sizeOf(part) < job.bytes) await fetchRest(job, part);
  const hash = createHash("sha256");
  const reader = createReadStream(part, { signal: job.signal, highWaterMark: 1 << 20 });
  for await (const chunk of reader) {
    hash.update(chunk);
    job.onProgress("check", reader.bytesRead);
  }
  if (hash.digest("hex") === job.sha256) return rename(part, job.path);
  await rm(part);
  throw refusal(`${job.file} has the wrong SHA-256 checksum, so it was deleted. Try once more. ${ELSEWHERE}`);
}

async function fetchRest(job: Download, part: string): Promise<void> {
  const { hub, signal } = job;
  const late = refusal(`${hub.host} has sent nothing for a minute. ${RESUMES}`);
  let url = new URL(`${hub.href.replace(/\/$/, "")}/${job.repository}/resolve/${job.revision}/${job.file}`);
  let response: IncomingMessage | undefined;
  try {
    const held = sizeOf(part);
    const headers = { "accept-encoding": "identity", ...(held > 0 && { range: `bytes=${held}-` }) };
    for (let hop = 0; ; hop++) {
      response = await withinTime({ ms: IDLE_TIMEOUT_MS, late, signal }, (either) => send({ url, headers }, either));
      const {
        statusCode = 0,
        headers: { location },
      } = response;
      if (statusCode < 300 || statusCode >= 400 || !location) break;
      if (hop === MAX_REDIRECTS) throw refusal(`${hub.host} redirects without end. ${ELSEWHERE}`);
      response.destroy();
      url = new URL(location, url);
    }
    let bytes = startOf(response, job, held);
    const body = response.setTimeout(IDLE_TIMEOUT_MS, () => body.destroy(late));
    async function* counted(chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        yield chunk;
        bytes += chunk.length;
        if (bytes > job.bytes) throw refusal(`${hub.host} sends more than ${job.file} holds. ${ELSEWHERE}`);
        job.onProgress("download", bytes);
      }
    }
    await pipeline(body, counted, createWriteStream(part, { flags: bytes > 0 ? "a" : "w" }), { signal });
    if (bytes < job.bytes) throw refusal(`${hub.host} ended the download early. ${RESUMES}`);
  } catch (error) {
    signal.throwIfAborted();
    const isDisk = error instanceof Error && DISK_ERRORS.test(systemCodeOf(error) ?? "");
    throw isDisk
      ? refusal(`${part} cannot be written (${error.message}). ${RESUMES}`)
      : describeNetworkError(error, url, RESUMES);
  } finally {
    response?.destroy();
  }
}

/** Where in the file the body starts: a server may ignore the range. */
function startOf({ statusCode = 0, headers }: IncomingMessage, { hub, file, bytes }: Download, held: number): number {
  if (statusCode !== 200 && statusCode !== 206) {
    const way = statusCode === 429 || statusCode >= 500 ? "Try again later." : ELSEWHERE;
    throw refusal(`${hub.host} answered HTTP ${statusCode} for ${file}. ${way}`);
  }
  // A network's login page must not replace what has arrived.
  if (headers["content-type"]?.startsWith("text/html"))
    throw refusal(`${hub.host} answered with a web page, as a network's login does. ${RESUMES}`);
  const start = statusCode === 206 ? held : 0;
  const total = Number(headers["content-range"]?.split("/")[1] ?? headers["content-length"]);
  if (total && total !== bytes)
    throw refusal(`${file} at ${hub.host} has ${formatCount(total)} bytes, not ${formatCount(bytes)}. ${ELSEWHERE}`);
  return start;
}
