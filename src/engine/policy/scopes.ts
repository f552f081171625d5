// A scope is a list of folders, files and globs, relative to the workspace or absolute.
import picomatch from "picomatch";
import { firstGlobSegment, isIn, readingsOf } from "../../util/index.ts";

const isGlob = (entry: string): boolean => firstGlobSegment(entry) >= 0;

function entryCovers(entry: string, name: string): boolean {
  if (entry === ".") return !name.startsWith("/");
  if (entry.startsWith("/") !== name.startsWith("/")) return false;
  if (isIn(entry, name)) return true;
  if (!isGlob(entry)) return false;
  const globs = readingsOf(entry).flatMap((glob) => [glob, `${glob}/**`]);
  return picomatch.isMatch(name, globs, { dot: true, nonegate: true });
}

/** The folders that an entry names before its first glob. */
export function fixedPartOf(entry: string): string {
  const first = firstGlobSegment(entry);
  return first < 0 ? entry : [...entry.split("/").slice(0, first), ""].join("/");
}

export const covers = (scope: readonly string[], name: string): boolean =>
  scope.some((entry) => entryCovers(entry, name));

/** Whether some file could lie in both. In doubt, it could. */
export const overlap = (a: readonly string[], b: readonly string[]): boolean =>
  a.some((one) =>
    b.some((other) => one.startsWith("/") === other.startsWith("/") && pathsMeet(segmentsOf(one), segmentsOf(other))),
  );

function segmentsOf(entry: string): string[] {
  // Alternatives that hold a slash cannot be compared by segment, so the folder above them stands in.
  const comparable = entry.replace(/[^/]*(\{[^}]*|\([^)]*)\/.*/, "");
  return comparable.split("/").filter((segment) => segment !== "" && segment !== ".");
}

function pathsMeet(a: readonly string[], b: readonly string[]): boolean {
  const [one, other] = [a[0], b[0]];
  if (one === undefined || other === undefined) return true;
  if (one !== "**" && other !== "**") return segmentsMeet(one, other) && pathsMeet(a.slice(1), b.slice(1));
  const [lastOfA = "", lastOfB = ""] = [a.at(-1), b.at(-1)];
  const namesFiles = (segment: string) => isGlob(segment) && /.\.\w+$/.test(segment);
  return !(namesFiles(lastOfA) && namesFiles(lastOfB)) || segmentsMeet(lastOfA, lastOfB);
}

function segmentsMeet(a: string, b: string): boolean {
  if (!isGlob(a) || !isGlob(b)) return entryCovers(a, b) || entryCovers(b, a);
  const [startOfA, endOfA] = fixedEnds(a);
  const [startOfB, endOfB] = fixedEnds(b);
  return (
    (startOfA.startsWith(startOfB) || startOfB.startsWith(startOfA)) &&
    (endOfA.endsWith(endOfB) || endOfB.endsWith(endOfA))
  );
}

function fixedEnds(glob: string): [string, string] {
  const pieces = glob.split(/[*?[\]{}()!@+]/);
  return [pieces[0] ?? "", pieces.at(-1) ?? ""];
}
