// Turns the terminal's input into keys and pastes.
import { decodePrintableKey, isKeyRelease, parseKey } from "@earendil-works/pi-tui";
import { plainText } from "../../../protocol/index.ts";

export interface Key {
  /** Such as `enter`, `ctrl+c` or `x`. A paste is `paste`. */
  name: string;
  /** What it types or pastes. */
  text?: string;
  /** As the editor takes it. */
  data: string;
}

const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];
const LONGEST_TYPED_BURST = 200;
const PASTE_ENDS_AFTER_MS = 40;

export function pasteOf(pasted: string): Key {
  const text = plainText(pasted.replace(/\r\n?/g, "\n"));
  return { name: "paste", text, data: PASTE_START + text + PASTE_END };
}

function keyOf(data: string): Key {
  if (data.startsWith(PASTE_START)) return pasteOf(data.slice(PASTE_START.length, -PASTE_END.length));
  const text = decodePrintableKey(data) ?? (/^\P{Cc}/u.test(data) ? data : undefined);
  return { name: parseKey(data) ?? "", text, data };
}

/** A paste that the terminal does not mark is told by its speed: taken key by key, it would send its first line. */
export function keyboard(onKey: (key: Key) => void): (data: string) => void {
  let burst: string[] = [];
  let quiet: NodeJS.Timeout | undefined;

  function flush(): void {
    const keys = burst;
    burst = [];
    clearTimeout(quiet);
    quiet = undefined;
    if (isPaste(keys)) onKey(pasteOf(keys.join("")));
    else for (const key of keys) onKey(keyOf(key));
  }

  return (data) => {
    if (isKeyRelease(data) || /^[\x80-\x9f]/.test(data)) return;
    if (!/^(\P{Cc}|[\t\r\n])$/u.test(data)) {
      flush();
      onKey(keyOf(data));
    } else if (quiet) {
      burst.push(data);
      quiet.refresh();
    } else if (burst.push(data) === 1) {
      queueMicrotask(() => {
        if (isPaste(burst)) quiet = setTimeout(flush, PASTE_ENDS_AFTER_MS);
        else flush();
      });
    }
  };
}

const isPaste = (keys: readonly string[]): boolean =>
  keys.length > LONGEST_TYPED_BURST || /\S[\r\n]+[^\r\n]/.test(keys.join(""));
