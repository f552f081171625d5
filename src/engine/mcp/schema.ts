// Rewrites a tool's schema in the part of JSON Schema that every provider takes. The server still checks the arguments.

import { oneLine } from "../../text/index.ts";
import { isRecord } from "../../util/index.ts";

type Schema = Record<string, unknown>;

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const BOUNDS = ["minimum", "maximum"];
const LENGTHS = ["minLength", "maxLength", "minItems", "maxItems"];
/** Some provider refuses or drops each of these, so the model reads them in the description. */
const DESCRIBED_KEYWORDS = ["format", "pattern", "default"];
const ARGUMENT_NAME = /^[\w.-]{1,64}$/;
const MAX_DESCRIPTION_LENGTH = 500;
const MAX_SCHEMA_LENGTH = 20_000;
const MAX_NODES = 2000;
const MAX_DEPTH = 10;

const schemaIn = (value: unknown): Schema => (isRecord(value) ? value : {});
const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Throws the cause if it cannot be repaired. */
export function portableSchema(given: unknown): Schema {
  if (given !== undefined && given !== null && !isRecord(given)) throw new Error("its schema is not an object");
  const root = new Rewriter(schemaIn(given)).rewrite(given, [], 0);
  // No provider takes a choice at the root, so the model is shown the arguments of all the alternatives.
  const choices = listIn(root.anyOf).map(schemaIn);
  const shapes = [root, ...choices].filter(({ type }) => type !== undefined);
  if (shapes.length > 0 && !shapes.some(({ type }) => type === "object"))
    throw new Error("its arguments are not an object");
  const properties = propertiesOfAny([root, ...choices]);
  const requires = ({ required }: Schema, name: string) => listIn(required).includes(name);
  const required = Object.keys(properties).filter(
    (name) => requires(root, name) || (choices.length > 0 && choices.every((choice) => requires(choice, name))),
  );
  const odd = Object.keys(properties).find((name) => !ARGUMENT_NAME.test(name));
  if (odd !== undefined) throw new Error(`providers refuse the name of its argument "${oneLine(odd, 40)}"`);
  const schema = { type: "object", properties, ...(required.length > 0 && { required }) };
  if (JSON.stringify(schema).length > MAX_SCHEMA_LENGTH) throw new Error("its schema is too large");
  return schema;
}

function propertiesOfAny(schemas: readonly Schema[]): Schema {
  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of schemas.flatMap(({ properties }) => Object.entries(schemaIn(properties))))
    forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form));
  return Object.fromEntries(
    [...forms].map(([name, each]) => [name, each.size > 1 ? { anyOf: [...each.values()] } : [...each.values()][0]]),
  );
}

class Rewriter {
  readonly #root: Schema;
  #nodes = 0;

  constructor(root: Schema) {
    this.#root = root;
  }

  /** `within` holds the references that led here. */
  rewrite(given: unknown, within: readonly string[], depth: number): Schema {
    const references = [...within];
    const schema = this.#flatten(schemaIn(given), references);
    const inner = (value: unknown) => (depth < MAX_DEPTH ? this.rewrite(value, references, depth + 1) : {});
    const values = "const" in schema ? [schema.const] : listIn(schema.enum);
    const isWords = values.length > 0 && values.every((value) => typeof value === "string");
    const types = isWords ? ["string"] : typesOf(schema);
    const typed = types.map((type) => ({ type, ...contentsOf(type, schema, inner), ...(isWords && { enum: values }) }));
    const choices = [...listIn(schema.anyOf), ...listIn(schema.oneOf)].map(inner);
    const anyOf = choices.length === 0 && typed.length > 1 ? typed : choices;
    const notes = [
      ...(values.length > 0 && !isWords ? [`one of ${JSON.stringify(values)}`] : []),
      ...DESCRIBED_KEYWORDS.flatMap((key) => (key in schema ? `${key}: ${JSON.stringify(schema[key])}` : [])),
    ];
    const words = typeof schema.description === "string" ? oneLine(schema.description, MAX_DESCRIPTION_LENGTH) : "";
    const description = `${words} ${notes.length > 0 ? `(${oneLine(notes.join(", "))})` : ""}`.trim();
    return {
      ...(typed.length === 1 && typed[0]),
      ...(anyOf.length > 0 && { anyOf }),
      ...(description && { description }),
    };
  }

  /** Takes in `$ref` and `allOf`. A reference that loops or leads nowhere stands for any value. */
  #flatten({ $ref, allOf, ...own }: Schema, references: string[]): Schema {
    if (++this.#nodes > MAX_NODES) throw new Error("its schema is too large");
    const isNew = typeof $ref === "string" && !references.includes($ref);
    if (isNew) references.push($ref);
    const parts = [...(isNew ? [this.#find($ref)] : []), ...listIn(allOf)];
    if (parts.length === 0) return own;
    const all = [...parts.map((part) => this.#flatten(schemaIn(part), references)), own];
    const properties = all.flatMap((part) => Object.entries(schemaIn(part.properties)));
    return {
      ...Object.fromEntries(all.flatMap(Object.entries)),
      ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
      required: all.flatMap(({ required }) => listIn(required)),
    };
  }

  #find(reference: string): unknown {
    const [start, ...keys] = reference.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    return start === "#" ? keys.reduce<unknown>((node, key) => (node as Schema | undefined)?.[key], this.#root) : {};
  }
}

function typesOf({ type, properties, items }: Schema): string[] {
  const named = [type].flat().map((each) => String(each).toLowerCase());
  const types = TYPES.filter((each) => named.includes(each));
  if (types.length > 0) return types;
  return properties ? ["object"] : items ? ["array"] : [];
}

function contentsOf(type: string, schema: Schema, inner: (value: unknown) => Schema): Schema {
  const fits = (key: string, value: unknown) =>
    typeof value === "number" &&
    Math.abs(value) < Number.MAX_SAFE_INTEGER &&
    (BOUNDS.includes(key) || (LENGTHS.includes(key) && Number.isInteger(value) && value >= 0));
  const limits = type === "null" ? {} : Object.fromEntries(Object.entries(schema).filter((pair) => fits(...pair)));
  if (type === "array") {
    const items = schema.prefixItems ?? schema.items;
    return { ...limits, items: inner(Array.isArray(items) ? { anyOf: items } : items) };
  }
  if (type !== "object") return limits;
  const given = Object.entries(schemaIn(schema.properties)).filter(([, value]) => value !== false);
  const required = given.map(([name]) => name).filter((name) => listIn(schema.required).includes(name));
  return {
    properties: Object.fromEntries(given.map(([name, value]) => [name, inner(value)])),
    ...(required.length > 0 && { required }),
    ...(isRecord(schema.additionalProperties) && { additionalProperties: inner(schema.additionalProperties) }),
  };
}
