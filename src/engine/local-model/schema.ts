// node-llama-cpp turns a schema into a grammar that demands every property, so an optional one is offered as "or null".

import type { JsonSchema } from "../../protocol/index.ts";
import { isRecord } from "../../util/index.ts";

const REFERENCE = "#/$defs/";
/** The package reads a schema without a type as null. */
const ANYTHING = [
  { type: ["string", "number", "boolean", "null"] },
  { type: "array" },
  { type: "object", additionalProperties: true },
];

const recordOf = (value: unknown): JsonSchema => (isRecord(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const mapValues = (record: unknown, change: (value: unknown, key: string) => unknown): JsonSchema =>
  Object.fromEntries(Object.entries(recordOf(record)).map(([key, value]) => [key, change(value, key)]));
const isOptional = ({ properties, required }: JsonSchema, key: string): boolean =>
  Object.hasOwn(recordOf(properties), key) && !listOf(required).includes(key);

/** Bounds and patterns are left out, since a grammar spells out each repetition. The tool still checks them. */
export function grammarSchema(given: unknown, orNull = false): JsonSchema {
  const schema = recordOf(given);
  const choices = [...choicesIn(schema), ...(orNull ? [{ type: "null" }] : [])];
  return {
    ...(choices.length === 1 ? choices[0] : { oneOf: choices }),
    ...(typeof schema.description === "string" && { description: schema.description }),
    ...(isRecord(schema.$defs) && { $defs: mapValues(schema.$defs, (each) => grammarSchema(each)) }),
  };
}

function choicesIn(schema: JsonSchema): JsonSchema[] {
  if (String(schema.$ref).startsWith(REFERENCE)) return [{ $ref: schema.$ref }];
  if ("const" in schema) return [{ const: schema.const }];
  if (schema.enum) return [{ enum: schema.enum }];
  const branches = listOf(schema.anyOf ?? schema.oneOf);
  if (branches.length > 0 && !schema.properties) return branches.map((each) => grammarSchema(each));
  const types = [schema.type ?? (schema.properties ? "object" : [])].flat();
  if (types.length === 0) return ANYTHING;
  return types.map((type) => {
    if (type === "array") return { type, items: grammarSchema(schema.items) };
    if (type !== "object") return { type };
    const { properties, additionalProperties: others = !properties } = schema;
    return {
      type,
      properties: mapValues(properties, (each, key) => grammarSchema(each, isOptional(schema, key))),
      additionalProperties: isRecord(others) ? grammarSchema(others) : others,
    };
  });
}

/** Takes out the nulls that stand for an argument left out. */
export function withoutAbsent(input: unknown, root: JsonSchema): unknown {
  function shapesOf(given: unknown): JsonSchema[] {
    const schema = recordOf(given);
    if (typeof schema.$ref === "string") return shapesOf(recordOf(root.$defs)[schema.$ref.slice(REFERENCE.length)]);
    return [schema, ...listOf(schema.anyOf ?? schema.oneOf).flatMap(shapesOf)];
  }
  function clean(value: unknown, schemas: unknown[]): unknown {
    const shapes = schemas.flatMap(shapesOf);
    const items = shapes.map((shape) => shape.items);
    if (Array.isArray(value)) return value.map((item) => clean(item, items));
    if (!isRecord(value)) return value;
    return mapValues(value, (inner, key) => {
      if (inner === null && shapes.some((shape) => isOptional(shape, key))) return undefined;
      const inners = shapes.map((shape) => recordOf(shape.properties)[key] ?? shape.additionalProperties);
      return clean(inner, inners);
    });
  }
  return clean(input, [root]);
}
