// Where one command's connections arrive. The proxy behind it is loaded for the first of them.
import { once } from "node:events";
import { type AddressInfo, createServer, type ListenOptions, type Server, type Socket } from "node:net";
import { messageOf } from "../../util/index.ts";
import type { HostGate } from "../policy/index.ts";
import type { HostProxy } from "./proxy.ts";
import type { RunningJob } from "./running-job.ts";

export class Gateway {
  readonly #hosts: HostGate | undefined;
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #closing = new AbortController();
  #job?: RunningJob;
  #proxy?: Promise<HostProxy>;

  /** Without a gate, it drops every connection. */
  constructor(hosts?: HostGate) {
    this.#hosts = hosts;
  }

  get localPorts(): readonly number[] {
    return this.#hosts?.localPorts ?? [];
  }

  /** Connections speak to an HTTP proxy, unless they are all for one port of this machine. Returns its own port, if any. */
  async listen(where: ListenOptions, localPort?: number): Promise<number> {
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      this.#sockets.add(socket.on("error", () => {}).on("close", () => this.#sockets.delete(socket)));
      this.#serve(socket, localPort).catch((error: unknown) => {
        this.#job?.note(`The sandbox's proxy failed: ${messageOf(error)}`);
        socket.destroy();
      });
    });
    this.#servers.push(server);
    await once(server.unref().listen(where), "listening");
    return (server.address() as AddressInfo).port;
  }

  attach(job: RunningJob): void {
    this.#job = job;
  }

  close(): void {
    this.#closing.abort();
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #serve(socket: Socket, localPort?: number): Promise<void> {
    const [hosts, job] = [this.#hosts, this.#job];
    if (!hosts || !job) return void socket.destroy();
    this.#proxy ??= import("./proxy.ts").then(({ openProxy }) => openProxy(hosts, job, this.#closing.signal));
    const proxy = await this.#proxy;
    if (socket.destroyed) return;
    if (localPort === undefined) proxy.serve(socket);
    else await proxy.forward(socket, localPort);
  }
}
