// Carries one command's connections to the hosts that it may reach.
import dns, { type LookupAddress } from "node:dns";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { pipeline } from "node:stream";
import { messageOf } from "../../util/index.ts";
import { loadAddresses, pinnedTo } from "../network/index.ts";
import { HOST_REFUSED, type HostGate } from "../policy/index.ts";
import type { RunningJob } from "./running-job.ts";

export interface HostProxy {
  serve(socket: Socket): void;
  forward(socket: Socket, localPort: number): Promise<void>;
}

/** Anything else could read as a pattern in a rule, or as other words in a question. */
const HOST = /^([\w-]+(\.[\w-]+)*|\[[\da-f:.]+\])$/;

export async function openProxy(hosts: HostGate, job: RunningJob, signal: AbortSignal): Promise<HostProxy> {
  const [{ createHttpProxyServer }, { resolveParentProxy }, { isLocalName, isPublicAddress }] = await Promise.all([
    import("@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js"),
    import("@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js"),
    loadAddresses(),
  ]);
  /** By `host:port`. Connections go only to the addresses that were judged. */
  const admitted = new Map<string, LookupAddress[]>();
  const noted = new Set<string>();
  const isPrivateAddress = (address: string) => !isPublicAddress(address) || isOwnAddress(address);

  async function admit(host: string, port: number): Promise<void> {
    const bare = host.replace(/^\[|\]$/g, "");
    const isPrivate = isIP(bare) ? isPrivateAddress(bare) : isLocalName(host);
    await hosts.admit({ host, port, isPrivate, addresses: [] }, job.holdTimeout, signal);
    if (admitted.get(`${host}:${port}`)?.length) return;
    // Only now, since a name can itself carry a secret out. Behind a proxy, often only the proxy can resolve it.
    const found = await dns.promises.lookup(bare, { all: true }).catch(() => []);
    const addresses = found.map(({ address }) => address);
    const destination = { host, port, addresses, isPrivate: isPrivate || addresses.some(isPrivateAddress) };
    await hosts.admit(destination, job.holdTimeout, signal);
    admitted.set(`${host}:${port}`, found);
  }

  async function filter(port: number, requested: string): Promise<boolean> {
    const host = hostOf(requested);
    if (!host) return false;
    try {
      await admit(host, port);
      return true;
    } catch (error) {
      const note = `${HOST_REFUSED} ${host}. ${messageOf(error)}`;
      if (!signal.aborted && !noted.has(note)) job.note(note);
      noted.add(note);
      return false;
    }
  }

  const lookupFor =
    (port: number): LookupFunction =>
    (host, options, answer) => {
      const addresses = admitted.get(`${hostOf(host)}:${port}`) ?? [];
      if (addresses.length > 0) pinnedTo(addresses)(host, options, answer);
      else process.nextTick(answer, Object.assign(new Error(`${host} was not found`), { code: "ENOTFOUND" }), "");
    };
  const server = createHttpProxyServer({ filter, lookupFor, parentProxy: resolveParentProxy() });

  return {
    serve: (socket) => void server.emit("connection", socket),
    async forward(socket, port) {
      if (!(await filter(port, "localhost"))) return void socket.destroy();
      const upstream = connect({ host: "localhost", port, lookup: lookupFor(port), allowHalfOpen: true });
      pipeline(socket, upstream, socket, () => upstream.destroy());
    },
  };
}

/** One spelling for each host, so that `0x7f.1` or `EXAMPLE.com.` gets past no rule. */
function hostOf(requested: string): string | undefined {
  const url = `http://${isIP(requested) === 6 ? `[${requested}]` : requested}`;
  if (/[/\\@?#]/.test(requested) || !URL.canParse(url)) return undefined;
  const host = new URL(url).hostname.replace(/\.$/, "");
  return HOST.test(host) ? host : undefined;
}

/** A public address of this machine leads to Flotilla's own ports, as loopback does. */
const isOwnAddress = (address: string): boolean =>
  Object.values(networkInterfaces()).some((each) => each?.some((own) => own.address === address));
