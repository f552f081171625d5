// What the tasks are made of. A task is { name, prompt, files, solution, check }: `solution` is { text?, files? }, and
// `check({ text, files })` returns what is wrong, or nothing. No check runs code that a model wrote.
import { createHash } from "node:crypto";

export const SERVICES = (
  "accounts alerts archive audit billing carts catalog coupons delivery exports feeds gateway " +
  "imports invoices ledger mailer orders payouts pricing refunds reviews shipping stock uploads"
).split(" ");

/** A number from 1000 to 9999 that is the same in every run, and cannot be guessed from the prompt. */
export const numberFor = (seed) => 1000 + (createHash("sha256").update(seed).digest().readUInt32BE() % 9000);

/** The same `count` items for the same seed. */
export const pick = (items, count, seed) =>
  items.toSorted((a, b) => numberFor(seed + a) - numberFor(seed + b)).slice(0, count);

export const filesFor = (items, entry) => Object.fromEntries(items.map(entry));

const words = (text) => [...new Set(text.toLowerCase().match(/\w+/g))].sort().join(" ");

/** Only the last ANSWER line counts, and exactly, so that listing every candidate does not pass. */
export function question({ name, prompt, files, answer }) {
  const expected = [answer].flat().join(", ");
  return {
    name,
    prompt: `${prompt} Change no file. End your reply with a line that starts with "ANSWER:" and holds only the answer.`,
    files,
    solution: { text: `ANSWER: ${expected}` },
    check(outcome) {
      const given = [...outcome.text.matchAll(/ANSWER\W*?:(.*)/gi)].at(-1)?.[1];
      if (given === undefined) return "no ANSWER line";
      if (words(given.replace(/\band\b/g, "")) !== words(expected)) return `the answer is ${expected}`;
      return strayChange(files, outcome.files);
    },
  };
}

const squeeze = (text) => text.replace(/\s+/g, "").replaceAll("'", '"');

/** Each file of `changed` must come out as given, but for white space and the kind of quotes. */
export function edit({ name, prompt, files, changed }) {
  return {
    name,
    prompt: `${prompt} Change nothing else.`,
    files,
    solution: { files: changed },
    check(outcome) {
      const paths = Object.keys(changed);
      const wrong = paths.filter((path) => squeeze(outcome.files[path] ?? "") !== squeeze(changed[path]));
      if (wrong.length > 0) return `${wrong.length} of ${paths.length} files are not as asked, such as ${wrong[0]}`;
      return strayChange(files, outcome.files, paths);
    },
  };
}

export function strayChange(before, after, allowed = []) {
  const paths = Object.keys({ ...before, ...after });
  const stray = paths.find((path) => before[path] !== after[path] && !allowed.includes(path));
  return stray && `${stray} should have been left alone`;
}
