// Loaded into a child with --import: its `sleep`s pass `?speed=` times as fast. Timeouts and the date are left alone.
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";

const speed = Number(new URL(import.meta.url).searchParams.get("speed"));
const { setTimeout: sleep } = timers;

timers.setTimeout = (ms, ...rest) => sleep(ms / speed, ...rest);
syncBuiltinESMExports();
