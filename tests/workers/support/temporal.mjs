// A real Temporal server on this machine.
import { execFile, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const START_MS = 60_000;

/** It is below those that the system hands out, one of which any connection might take before the server listens. */
export async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    const server = createServer().listen(port, "127.0.0.1");
    if (await once(server, "listening").then(Boolean, () => false))
      return promisify(server.close)
        .call(server)
        .then(() => port);
  }
}

/** Rejects if the child that is to listen there ends first. */
export async function untilListening(child, port, host = "127.0.0.1") {
  for (const deadline = Date.now() + START_MS; Date.now() < deadline && child.exitCode === null; await sleep(50)) {
    const socket = connect(port, host);
    const isUp = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
    if (isUp) return;
  }
  throw new Error(`${child.spawnfile} did not come to listen on ${host}:${port}`);
}

export async function kill(child) {
  if (child.kill("SIGKILL")) await once(child, "exit");
}

/** `folder` is its home. One that `persists` keeps its workflows over a restart. */
export async function startTemporal(folder, { host = "127.0.0.1", persists = false } = {}) {
  const port = await freePort();
  const address = `${host}:${port}`;
  const env = { PATH: process.env.PATH, HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
  const args = [
    ...["server", "start-dev", "--headless", "--ip", host, "--port", String(port)],
    ...["--dynamic-config-value", "frontend.enableServerVersionCheck=false"],
    ...(persists ? ["--db-filename", join(folder, "temporal.db")] : []),
  ];
  let child;
  async function up() {
    child = spawn("temporal", args, { env, stdio: "ignore" });
    await once(child, "spawn").catch(() => {
      throw new Error("These tests need temporal on the PATH. conda-forge has it as temporalio-cli.");
    });
    await untilListening(child, port, host);
  }
  /** Runs its own command line, and resolves with the JSON. */
  async function cli(...words) {
    const options = { env, maxBuffer: 2 ** 28 };
    const { stdout } = await promisify(execFile)(
      "temporal",
      [...words, "--address", address, "--output", "json"],
      options,
    );
    return stdout.startsWith("[") || stdout.startsWith("{") ? JSON.parse(stdout) : stdout;
  }
  await up();
  return { address, up, down: () => kill(child), cli };
}
