// What the browser keeps across a reload. Storage can be full or switched off, so memory is the fallback.
import { attempt } from "../../../../util/index.ts";
import { type Signal, signal } from "./signal.ts";

/** `sessionStorage` ends with the tab. */
type StorageArea = "localStorage" | "sessionStorage";

const unsaved = new Map<string, string>();
const signals = new Map<string, Signal<unknown>>();

export function readStored(key: string, area: StorageArea = "localStorage"): string {
  try {
    return unsaved.get(key) ?? window[area].getItem(key) ?? "";
  } catch {
    return "";
  }
}

/** An empty value forgets the key. */
export function writeStored(key: string, value: string, area: StorageArea = "localStorage"): void {
  try {
    if (value) window[area].setItem(key, value);
    else window[area].removeItem(key);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}

/** The tab's one signal for that key. Its value is kept as JSON, unless it is the initial one. */
export function stored<Value>(key: string, initial: Value): Signal<Value> {
  const area = "sessionStorage";
  const known = signals.get(key);
  if (known) return known as Signal<Value>;
  const value = signal(parsed(readStored(key, area), initial));
  value.subscribe(() => writeStored(key, value.get() === initial ? "" : JSON.stringify(value.get()), area));
  signals.set(key, value);
  return value;
}

const parsed = <Value>(json: string, otherwise: Value): Value => attempt(() => JSON.parse(json)) ?? otherwise;
