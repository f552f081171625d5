// Only the terminal's own palette, whose theme makes it readable on a light background as on a dark one.
import { styleText } from "node:util";
import type { Status } from "../../../protocol/index.ts";

export type Style = (text: string) => string;

/** The screen drops the codes where colour is not wanted. */
const style =
  (format: Parameters<typeof styleText>[0]): Style =>
  (text) =>
    text && styleText(format, text, { validateStream: false });

export const plain: Style = (text) => text;
export const bold: Style = style("bold");
export const dim: Style = style("dim");
export const italic: Style = style("italic");
export const underline: Style = style("underline");
export const struck: Style = style("strikethrough");
export const accent: Style = style("cyan");
export const attention: Style = style("magenta");
export const good: Style = style("green");
export const bad: Style = style("red");

export const SPINNER_MS = 120;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

export const spinner = (): string => SPINNER.charAt(Math.floor(Date.now() / SPINNER_MS) % SPINNER.length);

/** Each status has a sign of its own, so that none is told by colour alone. */
const STATUS_STYLES: Record<Status, { sign?: string; style: Style }> = {
  queued: { sign: "·", style: dim },
  running: { style: accent },
  waiting: { sign: "◌", style: attention },
  paused: { sign: "‖", style: attention },
  completed: { sign: "✓", style: good },
  incomplete: { sign: "◐", style: attention },
  failed: { sign: "✗", style: bad },
  stopped: { sign: "■", style: dim },
};

export const statusStyle = (status: Status): { sign: string; style: Style } => ({
  sign: spinner(),
  ...STATUS_STYLES[status],
});
