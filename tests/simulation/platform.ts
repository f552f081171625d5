// Puts all that could differ between two runs under a world's control. It changes Node itself, so it needs its own process.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { takeOverDisk } from "./disk.ts";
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
    setImmediate: () => clock.sleep(0),
  });
  Object.assign(crypto, { randomUUID: () => random.uuid() });
  takeOverDisk(world);
  syncBuiltinESMExports();
  hooks.commit = (events, store) => world.commit(events, store);
}
