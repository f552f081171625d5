// The sandbox protects what this index finds, so it must miss nothing, however the tree changes between commands.
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { FolderIndex } from "../../../src/engine/sandbox/folder-index.ts";
import { scratchFolders } from "../../support/library.ts";
import { useRealDisk } from "./support.ts";

// A real disk gives a new folder the inode of one that has just gone.
useRealDisk();

const plant = (folder: string) => {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, ".env"), "");
};

const CHANGES: ((one: string, other: string) => void)[] = [
  (one) => plant(one),
  (one) => plant(join(one, "a", "b")),
  (one) => rmSync(join(one, ".env")),
  (one, other) => renameSync(one, join(other, "a")),
  (one) => {
    rmSync(one, { recursive: true });
    plant(join(one, "a"));
  },
  (one, other) => {
    renameSync(one, `${one}~`);
    renameSync(other, one);
    renameSync(`${one}~`, other);
  },
];

test("after any changes, it finds what a walk of the whole tree finds", async () => {
  const { cwd } = scratchFolders();
  // Enough that some are watched and some are not.
  for (let n = 0; n < 300; n++) mkdirSync(join(cwd, `d${n % 30}`, `d${n}`), { recursive: true });
  const isWanted = (path: string) => path.endsWith("/.env");
  const index = new FolderIndex({ isWanted, shouldEnter: () => true });
  onTestFinished(() => index.close());
  const walk = () => readdirSync(cwd, { recursive: true, encoding: "utf8" }).map((name) => join(cwd, name));
  const step = fc.tuple(fc.constantFrom(...CHANGES), fc.nat(), fc.nat());

  let paths = walk();
  for (const steps of fc.sample(fc.array(step, { maxLength: 8 }), { seed: 1, numRuns: 80 })) {
    const folders = paths.filter((path) => !isWanted(path));
    const pick = (n: number) => folders[n % folders.length] ?? join(cwd, "a");
    for (const [change, one, other] of steps) {
      try {
        change(pick(one), pick(other));
      } catch {
        // An earlier step has made this one impossible.
      }
    }
    const found = await index.find([cwd]);
    paths = walk();
    expect(found.sort()).toEqual(paths.filter(isWanted).sort());
  }
});
