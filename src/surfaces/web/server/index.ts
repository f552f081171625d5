// The web server: it listens on loopback, requires the token, and serves the API and the app's files.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { refusal, requestOf } from "../../../protocol/index.ts";
import { messageOf, systemCodeOf } from "../../../util/index.ts";
import type { Backend } from "./backend.ts";
import { tokenIn } from "./guards.ts";
import { routes } from "./routes.ts";

export type { Backend, ModelChooser } from "./backend.ts";
export { HttpError } from "./errors.ts";

const HOST = "127.0.0.1";
/** For the last bytes of a response to leave, once the server is stopping. */
const DRAIN_MS = 500;

interface WebServer {
  /** It carries the token. */
  link: string;
  /** Closes the hub too. */
  close(): Promise<void>;
}

export async function serveWeb(backend: Backend, port: number): Promise<WebServer> {
  const token = tokenIn(backend.home);
  const stopping = new AbortController();
  const { fetch } = routes(backend, token, stopping.signal);
  // The model clients in this process need the real Request and Response.
  const server = createServer(getRequestListener(fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, HOST), "listening").catch((error: unknown) => {
    const cause = systemCodeOf(error) === "EADDRINUSE" ? "is in use" : `cannot be used (${messageOf(error)})`;
    throw refusal(`Port ${port} ${cause}. Give another with --port, or --port 0 for any free one.`);
  });
  resumeChats(backend);
  return {
    link: `http://${HOST}:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      const closed = once(server.close(), "close");
      stopping.abort();
      await backend.hub.close();
      setTimeout(() => server.closeAllConnections(), DRAIN_MS).unref();
      await closed;
    },
  };
}

/** Resumes the chats that the last server left running. A terminal's session waits until somebody asks for it. */
function resumeChats({ hub, warn }: Backend): void {
  for (const { id } of hub.list().filter(({ isPrivate, isWorking, isLive }) => isPrivate && isWorking && !isLive))
    requestOf(hub, id, { type: "continue", retry: false }).catch((error: unknown) =>
      warn(`The chat ${id} cannot go on: ${messageOf(error)}`),
    );
}
