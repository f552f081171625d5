// `flotilla export`: prints a stored session as Markdown.
import { exportSession, homeOf } from "../engine/index.ts";
import { asMisuse } from "../protocol/index.ts";
import { out } from "./streams.ts";

export function printExport(id: string): void {
  out(asMisuse(() => exportSession(homeOf({}), id)).trimEnd());
}
