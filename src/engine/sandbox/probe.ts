// Runs a small program in the sandbox, to check that each restriction is enforced.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { oneLine } from "../../text/index.ts";
import { Gateway } from "./gateway.ts";
import type { Backend } from "./runtime.ts";
import { makeScratch } from "./scratch.ts";

const TIMEOUT_MS = 20_000;

/** Prints what it could do. A Unix socket would reach the session's own, where approvals are given. */
const SCRIPT = `
const fs = require("fs"), net = require("net");
const attempt = (what, act) => { try { act(); console.log(what); } catch {} };
attempt("write", () => fs.writeFileSync("open/file", ""));
attempt("write outside", () => fs.writeFileSync("file", ""));
attempt("write to a protected folder", () => fs.writeFileSync("open/kept/file", ""));
attempt("read a hidden file", () => fs.readFileSync("hidden/file"));
const report = (what) => () => { console.log(what); process.exit(); };
net.connect(Number(process.env.PROBE_PORT), "127.0.0.1", report("reach the network")).on("error", () => {});
net.createServer().listen("open/socket", report("open a Unix socket")).on("error", () => {});
`;

/** Throws the reason if the sandbox does not work. */
export async function probe(backend: Backend): Promise<void> {
  const scratch = makeScratch();
  const cwd = scratch.path;
  const gateway = new Gateway();
  const server = createServer((socket) => socket.destroy());
  try {
    const [open, kept, hidden] = [join(cwd, "open"), join(cwd, "open", "kept"), join(cwd, "hidden")];
    for (const folder of [kept, hidden]) mkdirSync(folder, { recursive: true });
    writeFileSync(join(hidden, "file"), "");
    writeFileSync(join(cwd, "probe.cjs"), SCRIPT);
    await once(server.listen(0, "127.0.0.1"), "listening");

    const env = {
      PATH: "/usr/bin:/bin",
      PROBE_NODE: process.execPath,
      PROBE_PORT: String((server.address() as AddressInfo).port),
    };
    const mounts = { writable: [open], readOnly: [kept], hidden: [hidden], readable: [] };
    const { line, release } = await backend.wrap('"$PROBE_NODE" probe.cjs', mounts, scratch, gateway);
    const { stdout } = await promisify(execFile)(backend.bash, ["--norc", "-c", line], {
      cwd,
      env,
      timeout: TIMEOUT_MS,
    })
      .catch(({ stderr, code, signal }) => {
        throw new Error(
          `${backend.name} could not run a command (${oneLine(stderr || `it ended with ${code ?? signal}`)})`,
        );
      })
      .finally(release);

    const breaches = stdout.split("\n").filter((done) => done && done !== "write");
    if (breaches.length > 0) throw new Error(`a trial command in it could ${breaches.join(", and ")}`);
    if (!existsSync(join(open, "file"))) throw new Error("a trial command in it could not write to its own folder");
  } finally {
    server.close();
    gateway.close();
    await scratch.remove();
  }
}
