// Opens the store that the settings name, tries it, and waits out its failures.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type FlotillaError, refusal } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import { messageOf, systemCodeOf, withinTime } from "../../../util/index.ts";
import { type Environment, type Settings, userHomeOf } from "../../settings/index.ts";
import { folderStore } from "./folder.ts";
import { type Store, wrapStore } from "./store.ts";

export type { Store };

export interface NamedStore extends Store {
  location: string;
}

const TRIAL_MS = 8000;
const RETRY_MS = { first: 250, most: 4000 };

export const isBucket = (location = ""): boolean => /^s3:/i.test(location);

function storeError(location: string, cause: string): FlotillaError {
  const way = isBucket(location)
    ? "Check that the bucket exists, and the variables AWS_ENDPOINT_URL, AWS_REGION, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    : "Create or mount that folder, and check that this user can write there, or correct workers.store";
  return refusal(`The store ${location} cannot be used (${cause}). ${way}.`);
}

const FOLDER_CAUSES: Record<string, string> = {
  ENOENT: "it does not exist",
  ENOTDIR: "it is not a folder",
  EACCES: "permission is denied",
  EROFS: "it is read-only",
  ENOSPC: "it is full",
};

export async function openStore({ store: location }: Settings["workers"], env: Environment): Promise<NamedStore> {
  if (!location)
    throw refusal(
      "Workers need the setting workers.store: a folder that all machines share, or s3://bucket/prefix (docs/workers.md).",
    );
  const explain = (error: unknown): never => {
    // The system's own message names a file, which differs each time.
    const code = systemCodeOf(error);
    throw storeError(
      location,
      code ? (FOLDER_CAUSES[code] ?? code) : oneLine(messageOf(error), 200).replace(/\.$/, ""),
    );
  };
  const store = isBucket(location)
    ? await (await import("./s3.ts")).s3Store(location, env).catch(explain)
    : folderStore(location.replace(/^~/, () => userHomeOf(env)));
  return { ...wrapStore(store, (call) => call().catch(explain)), location };
}

/** Rejects within seconds unless it can be written to, and refuses to create a key twice. */
export function tryStore(store: NamedStore): Promise<void> {
  const late = storeError(store.location, "it does not answer");
  return withinTime({ ms: TRIAL_MS, late, signal: new AbortController().signal }, async () => {
    const folder = `trial-${randomUUID()}`;
    await store.create(`${folder}/key`, Buffer.from("1"));
    const hasOverwritten = await store.create(`${folder}/key`, Buffer.from("2"));
    await store.remove(folder);
    if (hasOverwritten)
      throw refusal(
        `The store ${store.location} ignores If-None-Match, so it could not keep a lost worker from writing. Use a bucket that honours it, or a shared folder.`,
      );
  });
}

/** The same store, whose calls are tried again until they succeed, or until the signal. */
export const withRetries = (store: Store, signal: AbortSignal, onTrouble: (text: string) => void): Store =>
  wrapStore(store, async (call) => {
    for (let ms = RETRY_MS.first; ; ms = Math.min(RETRY_MS.most, 2 * ms)) {
      signal.throwIfAborted();
      try {
        return await call();
      } catch (error) {
        onTrouble(messageOf(error));
        await sleep(ms, undefined, { signal }).catch(() => {});
      }
    }
  });
