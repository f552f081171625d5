// What belongs to one tab, yet must outlive it. Each page keeps a copy in `localStorage` under a name of its own,
// and holds a lock of that name, by which other tabs tell whether it is still open.
import { attempt } from "../../../../util/index.ts";
import type { Signal } from "./signal.ts";
import { readStored, stored, writeStored } from "./storage.ts";

/** Not kept across a reload, because a duplicated tab would then share it. */
const pageId = crypto.randomUUID();
// A browser that has storage switched off refuses locks too.
navigator.locks.request(pageId, () => new Promise(() => {})).catch(() => {});

const copied = new Set<string>();

/** Like `stored`. A tab that has no value takes over one that a closed tab left. */
export function inheritable<Value>(key: string, initial: Value): Signal<Value> {
  const value = stored(key, initial);
  if (copied.has(key)) return value;
  copied.add(key);

  const ownCopy = `${key}@${pageId}`;
  const lastCopy = stored(`${key}/copy`, "");
  function save(): void {
    const isEmpty = value.get() === initial;
    // Before a reload, the tab's copy had another name.
    if (lastCopy.get() && lastCopy.get() !== ownCopy) writeStored(lastCopy.get(), "");
    writeStored(ownCopy, isEmpty ? "" : JSON.stringify(value.get()));
    lastCopy.set(isEmpty ? "" : ownCopy);
  }
  save();
  value.subscribe(save);

  void abandonedCopyOf(key).then((copy) => {
    const left = copy && attempt(() => JSON.parse(readStored(copy)));
    if (!copy || !left || value.get() !== initial) return;
    value.set(left);
    writeStored(copy, "");
  });
  return value;
}

/** One that is stored under the bare key has no owner. */
async function abandonedCopyOf(key: string): Promise<string | undefined> {
  const locks = await navigator.locks.query().catch(() => undefined);
  const open = new Set([pageId, ...(locks?.held ?? []).map(({ name }) => name)]);
  return attempt(() => Object.keys(localStorage))
    ?.sort()
    .find((name) => {
      const [copiedKey, owner = ""] = name.split("@");
      return copiedKey === key && !open.has(owner);
    });
}
