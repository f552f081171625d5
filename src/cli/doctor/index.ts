// `flotilla doctor`: a line a check, each printed as soon as it is known.
import { styleText } from "node:util";
import type { Check } from "../../engine/index.ts";
import { counted, oneLine } from "../../text/index.ts";
import type { ChatFlags } from "../opening.ts";
import { out } from "../streams.ts";
import { VERSION } from "../version.ts";
import { checkHome, checkMachine } from "./machine.ts";

const SYMBOLS = { ok: ["green", "✓"], warning: ["magenta", "!"], problem: ["red", "✗"] } as const;
const NAME_WIDTH = 9;
const INDENT = " ".repeat(NAME_WIDTH + 3);

/** Returns the exit code. */
export async function doctor(flags: ChatFlags): Promise<number> {
  out(`Flotilla ${VERSION} on ${process.platform} ${process.arch}\n`);
  const counts = { ok: 0, warning: 0, problem: 0 };
  for await (const check of checks(flags)) {
    counts[check.status]++;
    print(check);
  }
  const warnings = counts.warning > 0 ? `, ${counted(counts.warning, "warning")}` : "";
  out(`\n${counts.problem > 0 ? counted(counts.problem, "problem") : "No problems"}${warnings}.`);
  return counts.problem > 0 ? 1 : 0;
}

async function* checks(flags: ChatFlags): AsyncGenerator<Check> {
  const machine = await checkMachine();
  yield* machine;
  if (machine.some(({ name, status }) => name === "SQLite" && status !== "ok")) return;
  const { checkConfiguration, homeOf, readFlags } = await import("../../engine/index.ts");
  yield await checkHome(homeOf({}));
  yield* checkConfiguration({ cwd: flags.cwd, configFile: flags.config, choices: readFlags(flags) });
}

function print({ name, status, text, remedy }: Check): void {
  const [colour, sign] = SYMBOLS[status];
  out(`${styleText(colour, sign, { stream: process.stdout })} ${name.padEnd(NAME_WIDTH)} ${fitted(text)}`);
  if (remedy) out(INDENT + fitted(remedy));
}

/** A terminal gets the text wrapped under its column. A pipe gets one line, for grep. */
function fitted(text: string): string {
  const line = oneLine(text, 1000);
  const room = process.stdout.columns - INDENT.length;
  if (!(room >= 20)) return line;
  return line.match(new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S{${room}}`, "gu"))?.join(`\n${INDENT}`) ?? line;
}
