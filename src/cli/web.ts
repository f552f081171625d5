// `flotilla web`
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { homeOf, type OpenOptions, reviewTrust, SavedAgents, SessionHub } from "../engine/index.ts";
import { misuse } from "../protocol/index.ts";
import { type Backend, serveWeb } from "../surfaces/web/index.ts";
import { plainText } from "../text/index.ts";
import { type ChatFlags, interruption, optionsOf } from "./opening.ts";
import { modelChooser } from "./setup/web.ts";
import { err, out } from "./streams.ts";

export async function web(flags: ChatFlags, port: string): Promise<void> {
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw misuse("--port must be a number from 0 to 65535.");
  const options = optionsOf(flags);
  const interrupted = once(interruption(), "abort");
  const server = await serveWeb(backendOf(options), Number(port));
  out(`Flotilla is at ${server.link}`);
  await interrupted;
  await server.close();
}

function backendOf(options: OpenOptions): Backend {
  const home = homeOf(options);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  return {
    home,
    hub: new SessionHub(options),
    agents: new SavedAgents(options),
    // New chats have folders of their own, so the settings of the one where the server started do not count.
    models: modelChooser({ ...options, cwd: home }),
    untrusted(folder) {
      const review = reviewTrust({ cwd: folder });
      if (!review || review.status === "trusted") return undefined;
      return { settings: review.settings.map(({ text }) => text), trust: review.trust };
    },
    warn: (text) => err(plainText(text)),
  };
}
