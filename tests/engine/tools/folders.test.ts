import { existsSync, renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createFile, listDir, openTools, readFile, runCommand, searchFiles } from "../../support/tools.ts";
import { gate } from "../../support/wait.ts";

describe.each([
  "(shop)/[id]",
  "(shop)/[...slug]",
  "[[...path]]",
  "[user-id]/(..)photo",
  "@modal/(.)item/[id=int]",
  "Scans [2024-01] (old)",
])("the folder app/%s", (name) => {
  const folder = `app/${name}`;
  const page = `${folder}/page.tsx`;
  const files = { [page]: "secret\n", "app/shop/i/page.tsx": "", "app/other.tsx": "" };

  test("can be searched, claimed and named in a rule", async () => {
    const { use, subAgent } = await openTools({ files });
    for (const glob of [`${folder}/**/*.tsx`, `**/${name}/*.{ts,tsx}`, page.replace(/[()[\]]/g, "\\$&")])
      expect((await use(searchFiles({ glob }))).text).toBe(page);

    for (const [index, entry] of [folder, `${folder}/**`, `*/${name}/*.tsx`].entries()) {
      const results = await subAgent({ paths: [entry] }).useTogether(
        createFile(`${folder}/new${index}.tsx`),
        createFile("app/shop/i/new.tsx"),
      );
      expect(results.map(({ ok }) => ok)).toEqual([true, false]);
    }

    const permissions = { mode: "ask" as const, deny: [`read_file(${folder}/p*)`], allow: [`edit_file(${folder}/**)`] };
    const { verdictOn } = await openTools({ files, permissions, answer: "no" });
    expect(await verdictOn(readFile(page))).toBe("is denied");
    expect(await verdictOn(runCommand(`cat "${folder}"/*.tsx`))).toBe("is denied");
    expect(await verdictOn(createFile(`${folder}/new.tsx`))).toBe("runs");
    expect(await verdictOn(createFile("app/shop/i/new.tsx"))).toBe("asks");
  });
});

test("sets and groups are still globs", async () => {
  const { use } = await openTools({ files: { "a.c": "", "b.h": "", "f1.js": "", Makefile: "" } });
  const found = { "*.[ch]": "a.c\nb.h", "[ab].c": "a.c", "f[0-9].js": "f1.js", "[mM]akefile": "Makefile" };
  for (const [glob, text] of Object.entries({ ...found, "*.(c|js)": "a.c\nf1.js" }))
    expect((await use(searchFiles({ glob }))).text).toEqual(text);
});

test.each([
  ["app/(shop)/**", "app/(admin)/**", "running"],
  ["app/[id]", "app/[uid]/**", "running"],
  ["app/(shop)/[id]/**", "app/\\(shop\\)/\\[id\\]/page.tsx", "queued"],
  ["app/[...slug]/*.tsx", "app/*/page.tsx", "queued"],
])("beside a claim on %s, an agent with the paths %s is %s", async (one, other, status) => {
  const work = gate();
  const { session } = await openTools({ scripts: { w: [work.before("done")] } });
  await session.delegate({ task: "@@w", paths: [one] });
  await work.reached;
  await session.delegate({ task: "@@w", paths: [other] });
  await expect.poll(() => session.report().agents[1]?.status).toBe(status);
  work.open();
});

describe("a workspace that was renamed", () => {
  const gone = { ok: false, text: expect.stringMatching(/workspace .* is gone.*put it back/) };

  test("is not made again, every tool says why, and the work goes on once it is back", async () => {
    const { use, cwd, read, session, subAgent } = await openTools({ permissions: { mode: "all" } });
    await subAgent().use(createFile("a.txt"));
    renameSync(cwd, `${cwd}-moved`);
    for (const attempt of [createFile("src/b.js"), readFile("a.txt"), listDir(), searchFiles({}), runCommand("ls")])
      expect(await use(attempt)).toMatchObject(gone);
    for (const command of ["/agents undo a1", "/bg ls", "/bg: look around"])
      await expect(session.command(command)).rejects.toThrow("is gone");
    expect(existsSync(cwd)).toBe(false);
    renameSync(`${cwd}-moved`, cwd);
    await use(createFile("src/b.js"));
    expect(read("src/b.js")).toBe("new\n");
  });

  test("while an approval waited is not made again", async () => {
    const answer = () => {
      renameSync(cwd, `${cwd}-moved`);
      return "yes";
    };
    const { use, cwd } = await openTools({ permissions: { mode: "ask" }, answer });
    expect(await use(createFile("src/b.js"))).toMatchObject(gone);
    expect(existsSync(cwd)).toBe(false);
  });
});
