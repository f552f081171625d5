import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** An HTTP server on loopback, which lasts until the test ends. */
export async function serveHttp(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return { server, port, url: `http://127.0.0.1:${port}`, close };
}
