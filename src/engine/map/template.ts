// Placeholders. A value is put in once and stays text: it is not expanded again, and is no glob in a path.

import { type Json, misuse } from "../../protocol/index.ts";
import { didYouMean, firstFew, oneLine } from "../../text/index.ts";
import { firstGlobSegment, isRecord } from "../../util/index.ts";

/** With a backslash before it, it stands for itself. */
export const PLACEHOLDER: RegExp = /(\\?)\{\{([^{}\n]+)\}\}/g;

const MAX_NAMED = 40;

/** Gives a placeholder's value for one item. */
export type Values = (name: string) => string;

/** Names match whatever their case and outer spaces. */
export const keyOf = (name: string): string => name.trim().normalize().toLowerCase();

export const namesIn = (template: string): string[] =>
  [...template.matchAll(PLACEHOLDER)].flatMap(([, escaped, name = ""]) => (escaped ? [] : name.trim()));

export const fill = (template: string, values: Values): string =>
  template.replace(PLACEHOLDER, (whole, escaped, name) => (escaped ? whole.slice(1) : values(name.trim())));

/** The start of the template, which is the same for every item. */
export function fixedPrefixOf(template: string): string {
  const first = [...template.matchAll(PLACEHOLDER)].find(([, escaped]) => !escaped);
  return fill(template.slice(0, first?.index), String);
}

export function fillPath(template: string, values: Values): string {
  return fill(template, (name) => {
    const value = values(name);
    if (!value.trim()) throw misuse(`{{${name}}} is empty, so it names no path`);
    return /[*?{]/.test(value) || firstGlobSegment(value) >= 0 ? value.replace(/[*?[{(]/g, "[$&]") : value;
  });
}

export const textOf = (value: Json | undefined): string =>
  typeof value === "string" ? value : value === null || value === undefined ? "" : JSON.stringify(value);

/** Undefined unless the item is a record with that field. */
export function fieldOf(item: Json, name: string): Json | undefined {
  if (!isRecord(item)) return undefined;
  const key = Object.hasOwn(item, name) ? name : Object.keys(item).find((each) => keyOf(each) === keyOf(name));
  return key === undefined ? undefined : item[key];
}

export function checkNames(names: readonly string[], known: readonly string[]): void {
  const keys = known.map(keyOf);
  const unknown = names.find((name) => !keys.includes(keyOf(name)));
  if (unknown === undefined) return;
  const listed = firstFew(
    known.map((name) => `{{${oneLine(name, 60)}}}`),
    MAX_NAMED,
  );
  const shown = `{{${oneLine(unknown, 60)}}}`;
  throw misuse(
    `The items have no ${shown}.${didYouMean(keyOf(unknown), keys)} They have: ${listed}. If it is meant as plain text, write \\${shown}.`,
  );
}
