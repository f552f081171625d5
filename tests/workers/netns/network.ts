// A network namespace for one worker. Its only link is a veth pair to this machine, which can be cut.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

const ip = (line: string) => execFileSync("ip", line.split(" "), { encoding: "utf8" });

/** One that this machine has no route into, so that no traffic of its own is drawn away. */
function freeSubnet(): string {
  const subnets = Array.from({ length: 256 }, (_, third) => `10.213.${third}`);
  const isFree = (subnet: string) => !/^\d/m.test(ip(`-4 route show to match ${subnet}.1`));
  const subnet = subnets.find(isFree);
  if (!subnet) throw new Error("This test needs a free subnet in 10.213.0.0/16.");
  return subnet;
}

export function openNetwork() {
  const subnet = freeSubnet();
  const name = `flt${process.pid}-${subnet.split(".")[2]}`;
  ip(`netns add ${name}`);
  onTestFinished(() => void ip(`netns delete ${name}`));
  ip(`link add ${name} type veth peer name uplink netns ${name}`);
  onTestFinished(() => void ip(`link delete ${name}`));
  ip(`address add ${subnet}.1/30 dev ${name}`);
  ip(`link set ${name} up`);
  ip(`-n ${name} address add ${subnet}.2/30 dev uplink`);
  for (const device of ["lo", "uplink"]) ip(`-n ${name} link set ${device} up`);

  /** Returns the address at which the namespace reaches a server that listens on this machine's loopback. */
  async function expose(portOf: () => string): Promise<string> {
    const sockets = new Set<Socket>();
    const server = createServer({ noDelay: true }, (near) => {
      const far = connect({ port: Number(portOf()), host: "127.0.0.1", noDelay: true });
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        sockets.add(from);
        from.on("error", () => to.destroy()).pipe(to);
      }
    });
    onTestFinished(() => {
      server.close();
      for (const socket of sockets) socket.destroy();
    });
    await once(server.listen(0, `${subnet}.1`), "listening");
    return `${subnet}.1:${(server.address() as AddressInfo).port}`;
  }

  // With the far end down, packets are lost and no connection is told. This end keeps its route, so none leaves by another.
  const setLink = (state: string) => void ip(`-n ${name} link set uplink ${state}`);
  return { name, expose, cut: () => setLink("down"), restore: () => setLink("up") };
}
