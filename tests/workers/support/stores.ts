// Both kinds of store, each of which can be made to fail and to hold up a checkpoint.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, realpathSync, renameSync, rmSync } from "node:fs";
import { type IncomingMessage, request, type ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { serveHttp } from "../../support/http.ts";
import { folderStore, type TestStore, WAIT_MS } from "./cluster.ts";
import { type Seaweed, startSeaweed } from "./seaweed.ts";
import { type Side, Traps } from "./traps.ts";

export interface FaultyStore extends TestStore {
  traps: Traps;
  /** Every call fails until `up`. */
  down(): void;
  up(): void;
}

const UNAVAILABLE = "<Error><Code>ServiceUnavailable</Code><Message>The store is down</Message></Error>";

/** A writer may be killed at any moment, and the idle connection of a frozen one has to stay. */
async function serve(handle: (incoming: IncomingMessage, response: ServerResponse) => Promise<unknown>) {
  const served = await serveHttp((incoming, response) => handle(incoming, response).catch(() => response.destroy()));
  served.server.keepAliveTimeout = 0;
  return served;
}

async function openFolder(): Promise<FaultyStore> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "flotilla-store-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const [here, away] = [join(root, "store"), join(root, "unmounted")];
  const traps = new Traps();
  const { port } = await serve(async (incoming, response) => {
    await traps.pass(incoming.headers.side as Side, incoming.url, await buffer(incoming));
    response.end();
  });
  return {
    ...folderStore(here),
    env: { NODE_OPTIONS: `--import=${new URL(`report-links.mjs?port=${port}`, import.meta.url)}` },
    traps,
    down: () => renameSync(here, away),
    up: () => renameSync(away, here),
  };
}

/** A prefix of its own, behind a proxy. */
async function openBucket(seaweed: Seaweed): Promise<FaultyStore> {
  const [prefix, traps] = [randomUUID(), new Traps()];
  let isDown = false;
  const { url } = await serve(async (incoming, response) => {
    const { method, url: path, headers } = incoming;
    const body = await buffer(incoming);
    if (isDown) return response.writeHead(503).end(UNAVAILABLE);
    if (method === "PUT") await traps.pass("before", path, body);
    if (response.destroyed) return;
    const onward = request({ host: "127.0.0.1", port: seaweed.port, method, path, headers }).end(body);
    const [answer] = await once(onward, "response");
    const answerBody = await buffer(answer);
    if (method === "PUT" && answer.statusCode === 200) await traps.pass("after", path, body);
    response.writeHead(answer.statusCode, answer.headers).end(answerBody);
  });
  return {
    location: `s3://${seaweed.bucket}/${prefix}`,
    env: { ...seaweed.env, AWS_ENDPOINT_URL: url },
    keys: () => seaweed.keysUnder(`${prefix}/`),
    traps,
    down: () => (isDown = true),
    up: () => (isDown = false),
  };
}

/** Call it at the top of a test file, whose tests then share one S3 server. */
export function useStores() {
  let seaweed: Promise<Seaweed>;
  // It gets ready while the tests on a folder run. If it fails, those on S3 say why.
  beforeAll(() => {
    seaweed = startSeaweed();
    seaweed.catch(() => {});
  });
  afterAll(async () => (await seaweed.catch(() => undefined))?.stop(), WAIT_MS);
  return { "a folder": openFolder, S3: async () => openBucket(await seaweed) };
}
