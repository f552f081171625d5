// `flotilla trust`: trusts a folder's settings, and lists them.
import { type Location, reviewTrust, workspaceOf } from "../engine/index.ts";
import { plainText } from "../text/index.ts";
import { out } from "./streams.ts";

export function trust({ cwd }: Location): void {
  const review = reviewTrust({ cwd });
  review?.trust();
  const lines = review?.settings.map(({ text }) => text) ?? [];
  const folder = workspaceOf({ cwd });
  if (lines.length === 0) out(plainText(`Nothing in ${folder} needs trust.`));
  else out(plainText(`Trusted in ${folder}, until they change:\n${lines.map((line) => `  ${line}`).join("\n")}`));
}
