// Puts all that could differ between two runs under a world's control. It changes Node itself, so it needs its own process.
import crypto from "node:crypto";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { hooks } from "./sqlite.ts";
import type { World } from "./world.ts";

export function takeOverPlatform(world: World): void {
  const { clock, random } = world;
  Date.now = () => clock.now;
  Object.assign(globalThis, {
    setTimeout: clock.setTimeout.bind(clock),
    clearTimeout: clock.clearTimeout.bind(clock),
    setImmediate: (fire: () => void) => clock.setTimeout(fire),
  });
  Object.assign(timers, {
    setTimeout: (ms: number, _: unknown, { signal }: { signal?: AbortSignal } = {}) => clock.sleep(ms, signal),
  });
  Object.assign(crypto, { randomUUID: () => random.uuid() });
  Object.assign(fs.promises, { open: (path: string) => openOnClock(world, path) });
  syncBuiltinESMExports();
  hooks.commit = (events, store) => world.commit(events, store);
}

/** The real file, read in virtual time instead of on the thread pool. */
async function openOnClock({ clock, random }: World, path: string) {
  await clock.sleep(random.between(0, 20));
  const descriptor = fs.openSync(path, "r");
  return {
    read: async ({ buffer }: { buffer: Buffer }) => ({ bytesRead: fs.readSync(descriptor, buffer) }),
    close: async () => fs.closeSync(descriptor),
  };
}
