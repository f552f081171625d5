// Turns one agent file into a definition, whichever program it was written for.
import { basename } from "node:path";
import * as z from "zod";
import { type Definition, EFFORTS, kindName } from "../../../protocol/index.ts";
import { didYouMean, oneLine, parseAmount } from "../../../text/index.ts";
import { attempt, keywordIn } from "../../../util/index.ts";
import { Access } from "./access.ts";
import { type Field, mapOf, splitFrontMatter, wordsOf } from "./front-matter.ts";
import { modelNamed } from "./names.ts";

interface Draft {
  definition: Definition;
  access: Access;
  warn(text: string): void;
}

type Reader = (draft: Draft, field: Field) => void;

/** They are too long for the list of kinds. A tag that is never closed is only a word. */
const EXAMPLES = /(Examples?:\s*)?<example>(?=.*<\/example>).*/is;

const reach = z.strictObject({ maxSteps: z.int().positive(), maxPages: z.int().positive() });
const DEPTHS = z.strictObject({ shallow: reach, deep: reach });

const isOn = (field: Field): boolean => /^(true|yes|on)$/i.test(wordsOf(field));

/** By the keys that each reads. */
const READERS: Record<string, Reader> = {
  name({ definition }, field) {
    definition.name = kindName(wordsOf(field)) || definition.name;
  },
  description({ definition }, field) {
    definition.description ||= oneLine(wordsOf(field).replace(EXAMPLES, ""), 1000);
  },
  model({ definition, warn }, field) {
    const name = wordsOf(field);
    definition.model = modelNamed(name) ?? (oneLine(name, 100) || undefined);
    if (name && !modelNamed(name)) warn(`the model ${definition.model} is neither a size nor provider/id`);
  },
  "maxsteps maxturns steps"({ definition, warn }, field) {
    const steps = parseAmount(wordsOf(field)) ?? 0;
    if (Number.isSafeInteger(steps) && steps > 0) definition.maxSteps = steps;
    else warn(`${field.written} must be a whole number above 0, and is ignored`);
  },
  depths({ definition, warn }, field) {
    definition.depths = attempt(() => DEPTHS.parse(mapOf(field)));
    if (!definition.depths) warn("depths must give maxSteps and maxPages for both shallow and deep, and is ignored");
  },
  bare({ definition }, field) {
    definition.bare = isOn(field);
  },
  effort({ definition, warn }, field) {
    definition.effort = keywordIn(EFFORTS, wordsOf(field).replace(/^(max|xhigh)$/i, "high"));
    if (!definition.effort) warn(`effort must be one of ${EFFORTS.join(", ")}, and is ignored`);
  },
  "tools tool allowedtools": ({ access }, field) => access.allowOnly(field),
  "disallowedtools deniedtools excludetools": ({ access }, field) => access.deny(field),
  "permission permissions": ({ access }, field) => access.setEach(field),
  permissionmode({ definition, warn }, field) {
    const mode = wordsOf(field).toLowerCase();
    if (mode === "plan") definition.readOnly = true;
    else if (mode !== "default") warn(`${field.written} is ignored: the session's rules hold`);
  },
  readonly({ definition }, field) {
    definition.readOnly ||= isOn(field);
  },
  mode({ definition }, field) {
    if (wordsOf(field).toLowerCase() === "primary") definition.unlisted ??= "primary";
  },
  hidden({ definition }, field) {
    if (isOn(field)) definition.unlisted = "hidden";
  },
  "disable disabled"(_, field) {
    if (isOn(field)) throw new Error(`it says ${field.written}: true`);
  },
  kind(_, field) {
    if (wordsOf(field).toLowerCase() === "remote") throw new Error("remote agents are not supported");
  },
  // These change how it looks or samples, and nothing that it may do.
  "color displayname temperature topp background": () => {},
};

const READER_OF = new Map(Object.entries(READERS).flatMap(([keys, read]) => keys.split(" ").map((key) => [key, read])));
export const KNOWN_KEYS: ReadonlySet<string> = new Set(READER_OF.keys());

/** As its author wrote it, examples and all. */
export function descriptionIn(text: string): string {
  const field = splitFrontMatter(text, KNOWN_KEYS).fields.find(({ key }) => key === "description");
  return field ? oneLine(wordsOf(field), Infinity) : "";
}

/** Throws the cause if it cannot be used. */
export function readAgentFile(file: string, text: string, toolNames: readonly string[]): Definition {
  const { fields, body } = splitFrontMatter(text, KNOWN_KEYS);
  const warnings: string[] = [];
  // OpenCode names an agent by its path.
  const [, inOpenCode] = file.split(/opencode\/agents?\//);
  const name = kindName((inOpenCode ?? basename(file)).replace(/(\.agent)?\.md$/i, ""));
  const definition: Definition = { name, description: "", prompt: body, file, warnings };
  const access = new Access(toolNames);
  for (const field of fields)
    READER_OF.get(field.key)?.({ definition, access, warn: (text) => warnings.push(text) }, field);

  const strange = fields.filter(({ key }) => !KNOWN_KEYS.has(key));
  if (strange.length > 0)
    warnings.push(`unknown fields are ignored: ${strange.map(({ written }) => written).join(", ")}`);
  const suspect = strange.find(
    ({ key }) => /tool|deny|allow/.test(key) || (key.startsWith("t") && didYouMean(key, ["tools"])),
  );
  if (suspect) warnings.push(`${suspect.written} may be meant to restrict it, so it is read-only`);
  if (access.unknown.size > 0) warnings.push(`unknown tools are left out: ${[...access.unknown].join(", ")}`);
  if (!definition.name) throw new Error("it has no name");

  const description = definition.description || oneLine(body.replace(/^#+ */gm, ""), 160);
  const { toolSettings } = access;
  return {
    ...definition,
    ...toolSettings,
    description: description || definition.name,
    prompt: body || description || `You are ${definition.name}.`,
    readOnly: definition.readOnly || suspect !== undefined,
    bare: (definition.bare && toolSettings.tools?.length === 0) || undefined,
    leaf: toolSettings.tools?.includes("delegate_task") === false,
  };
}
