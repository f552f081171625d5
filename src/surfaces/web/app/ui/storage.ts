// What the browser keeps across a reload. Storage can be full or switched off, so memory stands behind it.
import { attempt } from "../../../../util/index.ts";
import { type Signal, signal } from "./signal.ts";

/** `sessionStorage` ends with the tab. */
type Shelf = "localStorage" | "sessionStorage";

const unsaved = new Map<string, string>();
const signals = new Map<string, Signal<unknown>>();

export function recall(key: string, shelf: Shelf = "localStorage"): string {
  try {
    return unsaved.get(key) ?? window[shelf].getItem(key) ?? "";
  } catch {
    return "";
  }
}

/** An empty value forgets the key. */
export function remember(key: string, value: string, shelf: Shelf = "localStorage"): void {
  try {
    if (value) window[shelf].setItem(key, value);
    else window[shelf].removeItem(key);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}

/** The one signal for that key. Its value is kept as JSON, unless it is the initial one. */
export function stored<Value>(key: string, initial: Value, shelf: Shelf = "sessionStorage"): Signal<Value> {
  const known = signals.get(key);
  if (known) return known as Signal<Value>;
  const value = signal(parsed(recall(key, shelf), initial));
  value.subscribe(() => remember(key, value.get() === initial ? "" : JSON.stringify(value.get()), shelf));
  signals.set(key, value);
  return value;
}

const parsed = <Value>(json: string, otherwise: Value): Value => attempt(() => JSON.parse(json)) ?? otherwise;
