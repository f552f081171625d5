// Turns the terminal's input into keys and pastes.
import { decodePrintableKey, isKeyRelease, parseKey } from "@earendil-works/pi-tui";
import { plainText } from "../../../text/index.ts";

export interface Key {
  /** Such as `enter`, `ctrl+c` or `x`. A paste is `paste`, and a character in a burst of them `text`. */
  name: string;
  /** What it types or pastes. */
  text?: string;
  /** As the editor takes it. */
  data: string;
}

const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];
/** As tmux, screen and the Linux console send them, which the parser does not know. */
const MORE_KEYS: ReadonlyMap<string, string> = new Map([
  ["\x1b[1~", "home"],
  ["\x1b[4~", "end"],
]);
/** Some terminals do not mark a dropped file as a paste. */
const DROPPED_IMAGE = /^['"]?(\/|file:|[a-z]:\\).*\.(png|jpe?g|webp|gif)['"]? ?$/i;
const MAX_TYPED_LENGTH = 200;
const MAX_LINES_TYPED = 3;
const PASTE_ENDS_AFTER_MS = 40;

export function pasteOf(pasted: string): Key {
  const text = plainText(pasted.replace(/\r\n?/g, "\n"));
  return { name: "paste", text, data: PASTE_START + text + PASTE_END };
}

function keyOf(data: string): Key {
  if (data.startsWith(PASTE_START)) return pasteOf(data.slice(PASTE_START.length, -PASTE_END.length));
  const text = decodePrintableKey(data) ?? (/^\P{Cc}/u.test(data) ? data : undefined);
  return { name: parseKey(data) ?? MORE_KEYS.get(data) ?? "", text, data };
}

/** Gathers characters that arrive at once, which come from a paste that the terminal does not mark, or from a script. */
export function keyboard(onKey: (key: Key) => void): (data: string) => void {
  let burst = "";
  let quiet: NodeJS.Timeout | undefined;

  function flush(): void {
    const keys = keysOf(burst);
    burst = "";
    clearTimeout(quiet);
    quiet = undefined;
    for (const key of keys) onKey(key);
  }

  function flushUnlessMoreMayCome(): void {
    if (burst.length > MAX_TYPED_LENGTH || /[\r\n]./.test(burst)) quiet ??= setTimeout(flush, PASTE_ENDS_AFTER_MS);
    else flush();
  }

  return (data) => {
    if (isKeyRelease(data) || /^[\x80-\x9f]/.test(data)) return;
    if (/^([^\p{Cc}]|[\t\r\n])$/u.test(data)) {
      if (!burst) queueMicrotask(flushUnlessMoreMayCome);
      burst += data;
      quiet?.refresh();
    } else {
      flush();
      onKey(keyOf(data));
    }
  };
}

function keysOf(burst: string): Key[] {
  if ([...burst.slice(0, 4)].length === 1) return [keyOf(burst)];
  const lines = burst.split(/\r\n?|\n/);
  // Taken key by key, a paste would send its first line. A few lines that each end in Enter were meant to be sent.
  if (lines.length > 1 && (lines.length > MAX_LINES_TYPED + 1 || (lines[0] && lines.at(-1)))) return [pasteOf(burst)];
  const typed = (line: string): Key[] =>
    line.length > MAX_TYPED_LENGTH || DROPPED_IMAGE.test(line)
      ? [pasteOf(line)]
      : // A letter or digit among others is no shortcut.
        [...line].map((text) =>
          text === "\t" || line.length === 1 ? keyOf(text) : { name: "text", text, data: text },
        );
  return lines.flatMap((line, index) => [...(index > 0 ? [keyOf("\r")] : []), ...typed(line)]);
}
