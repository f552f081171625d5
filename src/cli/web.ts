// `flotilla web`
import { once } from "node:events";
import { homeOf, NoModelError, SessionHub } from "../engine/session/index.ts";
import { type Hub, misuse, plainText } from "../protocol/index.ts";
import { Rejection, serveWeb } from "../surfaces/web/index.ts";
import { type ChatFlags, interruption, openingOf } from "./opening.ts";
import { err, out } from "./streams.ts";

export async function web(flags: ChatFlags, port: string): Promise<void> {
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw misuse("--port must be a number from 0 to 65535.");
  const { options } = openingOf({ flags, words: [], asAgent: false }, false);
  const interrupted = once(interruption(), "abort");
  const sessions = new SessionHub(options);
  const hub: Hub = {
    list: () => sessions.list(),
    follow: (id) => sessions.follow(id),
    close: () => sessions.close(),
    create: (where) =>
      sessions.create(where).catch((error: unknown) => {
        throw error instanceof NoModelError ? new Rejection("no-model", error.message) : error;
      }),
  };
  const server = await serveWeb({ hub, home: homeOf(options), warn: (text) => err(plainText(text)) }, Number(port));
  out(`Flotilla is at ${server.link}`);
  await interrupted;
  await server.close();
}
