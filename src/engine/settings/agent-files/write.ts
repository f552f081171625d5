// Writes an agent file. Of one that exists, only the fields that change are written anew, so that the rest still holds.
import { stringify } from "yaml";
import { type Definition, refusal } from "../../../protocol/index.ts";
import { splitFrontMatter } from "./front-matter.ts";
import { descriptionIn, KNOWN_KEYS } from "./read.ts";

/** The keys that each field may be written under. */
const SPELLINGS = {
  name: /^name$/,
  description: /^description$/,
  tools: /^(allowed)?tools?$/,
  model: /^model$/,
  maxSteps: /^(max)?(steps|turns)$/,
};

type Key = keyof typeof SPELLINGS;

export function agentFileText(draft: Definition, before?: { text: string; definition: Definition }): string {
  const keys = Object.keys(SPELLINGS) as Key[];
  const old = before && { ...before.definition, description: descriptionIn(before.text) };
  const changed = keys.filter((key) => !old || JSON.stringify(draft[key]) !== JSON.stringify(old[key]));
  const fields = before ? splitFrontMatter(before.text, KNOWN_KEYS).fields : [];
  const namesServers = fields.some(({ key, text }) => SPELLINGS.tools.test(key) && /mcp_/i.test(text));
  if ((before?.definition.restrictions?.length || namesServers) && changed.includes("tools"))
    throw refusal(`Its file says more about tools than this form can. Change them in ${before?.definition.file}.`);
  const kept = fields
    .filter(({ key }) => !changed.some((name) => SPELLINGS[name].test(key)))
    .map(({ written, text }) => `${written}:${text}\n`);
  const fresh = [...changed, "depths" as const, "bare" as const].flatMap((key) => {
    const value = draft[key];
    // Only within single quotes is a backslash sure to be read as written.
    const defaultStringType = String(value).includes("\\") ? "QUOTE_SINGLE" : "PLAIN";
    const style = { collectionStyle: "flow", lineWidth: 0, singleQuote: true, defaultStringType } as const;
    return value === undefined ? [] : `${key}: ${stringify(value, style)}`;
  });
  return `---\n${[...kept, ...fresh].join("")}---\n\n${draft.prompt.trim()}\n`;
}
