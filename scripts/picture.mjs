// Runs the demo in a terminal emulator, and draws the moment when the whole fleet is at work as docs/fleet-list.svg.
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { svgOf } from "./picture-svg.mjs";

const [COLUMNS, ROWS] = [100, 40];
const TIMEOUT_MS = 60_000;
const END_OF_FRAME = "\x1b[?2026l";
const pathOf = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

const emulator = new xterm.Terminal({ cols: COLUMNS, rows: ROWS, allowProposedApi: true });
const demo = spawn(process.execPath, [pathOf("dist/cli.js"), "demo"], {
  cols: COLUMNS,
  rows: ROWS,
  env: { PATH: process.env.PATH, TMPDIR: tmpdir(), TERM: "xterm-256color" },
});

/** From the notice that the model is scripted, which leaves out the banner and its path. */
function wantedLines() {
  const { active } = emulator.buffer;
  const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row));
  const texts = lines.map((line) => line.translateToString(true));
  const first = texts.findIndex((text) => text.includes("is scripted"));
  const last = texts.findIndex((text) => /^ +\+ \d+ more/.test(text));
  const isBusy = texts.some((text) => /developer .* Search/.test(text));
  return first >= 0 && last >= 0 && isBusy ? lines.slice(first, last + 1) : undefined;
}

let picture;
const timer = setTimeout(() => demo.kill(), TIMEOUT_MS);
demo.onData((data) =>
  emulator.write(data, () => {
    const lines = !picture && data.endsWith(END_OF_FRAME) && wantedLines();
    if (!lines) return;
    picture = svgOf(lines, COLUMNS, "flotilla demo");
    demo.kill();
  }),
);
await new Promise((resolve) => demo.onExit(resolve));
clearTimeout(timer);

if (!picture) throw new Error("The demo never showed the whole fleet at work. Run flotilla demo to see why.");
writeFileSync(pathOf("docs/fleet-list.svg"), picture);
console.log("Wrote docs/fleet-list.svg");
