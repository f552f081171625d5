// A temporary folder that goes when Flotilla does, even after `kill -9`.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Its input ends when Flotilla does. A dying command may still be writing, or have left read-only folders. */
const REMOVER = 'read -r _; rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }';
/** The path of a Unix socket holds about a hundred bytes. */
const LONGEST_PARENT = 55;

export interface Scratch {
  path: string;
  /** What commands get as `$TMPDIR`. */
  temp: string;
  /** No command may write here: a symlink in place of a socket would lead the bridge elsewhere. */
  sockets: string;
  remove(): Promise<void>;
}

export function makeScratch(): Scratch {
  // The sandbox has a /dev of its own, so /dev/shm is out of its sight.
  const suits = (folder: string) => Buffer.byteLength(folder) <= LONGEST_PARENT && !folder.startsWith("/dev/");
  const parent = suits(realpathSync(tmpdir())) ? tmpdir() : "/tmp";
  const path = realpathSync(mkdtempSync(join(parent, "flotilla-sandbox-")));
  const remover = spawn("/bin/sh", ["-c", REMOVER, "sh", path], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const removed = new Promise<void>((resolve) => remover.on("exit", () => resolve()).on("error", () => resolve()));
  remover.unref();
  (remover.stdin as Socket).on("error", () => {}).unref();
  const [temp, sockets] = [join(path, "tmp"), join(path, "net")];
  for (const folder of [temp, sockets]) mkdirSync(folder);
  function remove(): Promise<void> {
    remover.ref();
    remover.stdin.end();
    return removed;
  }
  return { path, temp, sockets, remove };
}
