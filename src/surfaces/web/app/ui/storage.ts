// What the browser keeps across a reload. Storage can be full or switched off, so memory stands behind it.
const unsaved = new Map<string, string>();

export function recall(key: string): string {
  try {
    return unsaved.get(key) ?? localStorage.getItem(key) ?? "";
  } catch {
    return "";
  }
}

/** An empty value forgets the key. */
export function remember(key: string, value: string): void {
  try {
    if (value) localStorage.setItem(key, value);
    else localStorage.removeItem(key);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}
