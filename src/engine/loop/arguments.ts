// Reads a call's arguments as the model meant them, and says what is wrong with them in words that it can act on.
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { type JsonSchema, refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { isRecord, jsonIn, messageOf } from "../../util/index.ts";
import type { ToolSpec } from "../models/index.ts";

export async function readArguments<Input>(
  json: string,
  schema: StandardSchemaV1<unknown, Input>,
  spec: ToolSpec,
): Promise<Input> {
  const standard = schema["~standard"];
  const given = asMeant(parseArguments(json), spec.inputSchema);
  let checked = await standard.validate(given);
  // Models often send null for an argument that they mean to leave out.
  if (checked.issues) checked = await standard.validate(withoutNulls(given));
  if (checked.issues) throw badArguments(spec, checked.issues);
  return checked.value;
}

function parseArguments(json: string): unknown {
  try {
    const given: unknown = JSON.parse(json.trim() || "{}");
    // Some servers encode them twice.
    return typeof given === "string" ? (jsonIn(given) ?? given) : given;
  } catch (error) {
    throw refusal(`The arguments are not valid JSON (${oneLine(messageOf(error))}). You wrote: ${oneLine(json)}`);
  }
}

/** Models fill optional arguments with empty values, and write lists, objects and numbers as JSON text. */
function asMeant(given: unknown, root: JsonSchema): unknown {
  const { properties, required } = root;
  if (!isRecord(given) || !isRecord(properties)) return given;
  const entries = Object.entries(given).flatMap(([key, written]) => {
    const types = typesOf(properties[key], root);
    const value = typeof written === "string" ? typed(written, types) : written;
    const isEmpty =
      value === null
        ? types.length > 0 && !types.includes("null")
        : value === "" || (typeof value === "object" && Object.keys(value).length === 0);
    return isEmpty && ![required].flat().includes(key) ? [] : [[key, value]];
  });
  return Object.fromEntries(entries);
}

/** A schema from an MCP server may refer to itself, so each part is looked at once. */
function typesOf(schema: unknown, root: JsonSchema): unknown[] {
  const parts = new Set([schema].filter(isRecord));
  for (const { anyOf, oneOf, allOf, $ref } of parts) {
    const [, section = "", name = ""] = /^#\/([^/]+)\/([^/]+)$/.exec(String($ref)) ?? [];
    const definitions = root[section];
    const target = isRecord(definitions) ? definitions[name] : undefined;
    for (const part of [anyOf, oneOf, allOf, target].flat().filter(isRecord)) parts.add(part);
  }
  return [...parts].flatMap(({ type }) => type ?? []);
}

function typed(text: string, types: readonly unknown[]): unknown {
  const value = types.includes("string") ? undefined : jsonIn(text);
  const type = Array.isArray(value) ? "array" : typeof value;
  return value !== undefined && (types.includes(type) || (type === "number" && types.includes("integer")))
    ? value
    : text;
}

const withoutNulls = (given: unknown): unknown =>
  typeof given === "object" && !Array.isArray(given)
    ? Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== null))
    : given;

function badArguments({ name, inputSchema }: ToolSpec, issues: readonly StandardSchemaV1.Issue[]): Error {
  const problems = issues.slice(0, 5).map(({ path = [], message }) => {
    const where = path.map((key) => String(typeof key === "object" ? key.key : key)).join(".");
    return oneLine(where ? `${where}: ${message}` : message);
  });
  const required = [inputSchema.required ?? []].flat();
  const takes = Object.keys(inputSchema.properties ?? {}).map((key) => (required.includes(key) ? key : `${key}?`));
  return refusal(`Bad arguments. ${problems.join("; ")}. Call it as ${name}(${takes.join(", ")}).`);
}
