// Which hosts a command in the sandbox may reach.
import { NETWORK } from "./rule-set.ts";
import { deniedBy, type Objection, type Permissions } from "./verdict.ts";

export interface Destination {
  /** In lower case, and in brackets if it is an IPv6 address. */
  host: string;
  port: number;
  /** It is, or leads to, this machine or an address that is not on the public internet. */
  isPrivate: boolean;
  /** Those that its name leads to, once they are known. */
  addresses: string[];
}

/** Decides on the connections of one command. */
export interface HostGate {
  /** The ports of this machine that the command is likely to want. */
  localPorts: number[];
  /** Throws the reason if it may not connect. `onWait` is called when a person must decide, and its result afterwards. */
  admit(destination: Destination, onWait: () => (() => void) | undefined, signal: AbortSignal): Promise<void>;
}

/** How the note in a command's output begins. */
export const HOST_REFUSED = "The sandbox kept the command from";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
const LOCAL_PORT = /(?<![\w.-])(?:localhost|127\.0\.0\.1):(\d{2,5})\b/g;
const MAX_LOCAL_PORTS = 8;

export function objectionsToHost({ mode, allow, deny }: Permissions, destination: Destination): Objection[] {
  const { host, port, isPrivate, addresses } = destination;
  const names = LOOPBACK.includes(host) ? LOOPBACK : [host];
  const withPort = (name: string) => `${name}:${port}`;
  const spellings = (hosts: string[]) => [...hosts, ...hosts.map(withPort)];
  const denied = spellings([...names, ...addresses]).flatMap((subject) => deniedBy(deny.forSubject(NETWORK, subject)));
  if (denied.length > 0 || mode === "all") return denied;
  if (!isPrivate) {
    if (spellings(names).some((subject) => allow.forSubject(NETWORK, subject))) return [];
    return [{ type: "ask", reason: `${host} is a new host`, grant: `${NETWORK}(${host})` }];
  }
  // No wildcard opens these: among them are Flotilla's own ports, where approvals are given.
  if (names.some((name) => allow.patternsOn(NETWORK).includes(withPort(name)))) return [];
  const reason = `${withPort(host)} is on this machine or a private network`;
  return [{ type: "ask", reason, grant: `${NETWORK}(${withPort(host)})` }];
}

/** Those that the command or an allow rule names. */
export function localPortsFor({ allow }: Permissions, command: string): number[] {
  const named = [...[command, ...allow.patternsOn(NETWORK)].join(" ").matchAll(LOCAL_PORT)];
  return [...new Set(named.map(([, port]) => Number(port)))].slice(0, MAX_LOCAL_PORTS);
}
