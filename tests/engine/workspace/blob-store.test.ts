import { readdirSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BlobStore, hashOf } from "../../../src/engine/workspace/index.ts";
import { scratchFolders } from "../../support/library.ts";

function openStore() {
  const { cwd } = scratchFolders();
  const files = () => readdirSync(cwd).map((name) => join(cwd, name));
  return { cwd, files, store: new BlobStore(cwd) };
}

const linesOf = (count: number, line: (index: number) => string) => Array.from({ length: count }, (_, i) => line(i));

test.each([
  ["varied lines", linesOf(60_000, (index) => `${index},${hashOf(String(index))}\n`)],
  ["long lines that are nearly the same", linesOf(2400, (index) => `${index} ${"x".repeat(1000)}\n`)],
  ["one repeated line", linesOf(100_000, () => "the same line, once more\n")],
])("versions of a large file with %s share their space", (_, lines) => {
  const { store, files } = openStore();
  const versions = linesOf(10, (index) => {
    lines[(index * 7919) % lines.length] = `an edit of another length ${"!".repeat(index)}\n`;
    return lines.join("");
  });
  const hashes = versions.map((text) => store.keep(Buffer.from(text)));
  expect(hashes.every((hash, index) => String(store.read(hash)) === versions[index])).toBe(true);
  expect(files().reduce((sum, file) => sum + statSync(file).size, 0)).toBeLessThan(2 * lines.join("").length);
});

const large = Buffer.from(linesOf(10_000, (index) => hashOf(String(index))).join("\n"));

test("whichever file a crash cut short, the version is not returned damaged, and keeping it again mends it", () => {
  const { store, files } = openStore();
  const hash = store.keep(large);
  for (const file of files()) {
    truncateSync(file, 10);
    expect(store.read(hash)).toBeUndefined();
    expect(store.read(store.keep(large))?.equals(large)).toBe(true);
  }
});

test("a large version that was kept whole is still read", () => {
  const { store, cwd } = openStore();
  writeFileSync(join(cwd, hashOf(large)), large);
  expect(store.read(hashOf(large))?.equals(large)).toBe(true);
});
