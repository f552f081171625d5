// Six agents change one git repository with real tests, through a dependency, a failing check, a conflict, a kill and an undo.

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { makeRepository } from "../../support/git.ts";
import { eventually, held } from "../../support/wait.ts";
import { calling, delegating } from "../../support/wired.ts";

const MATH = "exports.add = (a, b) => a - b;\n\n// more\n\nexports.name = 'math';\n";
const testOf = (claim: string) =>
  `const { ok } = require("node:assert");\nconst math = require("../math.js");\nok(${claim});\n`;
const FILES = {
  "math.js": MATH,
  "test/add.js": testOf("math.add(2, 3) === 5"),
  "README.md": "# Math\n",
  "NOTES.md": "notes\n",
};
const edit = (path: string, old_text: string, new_text: string) => calling(["edit_file", { path, old_text, new_text }]);
const create = (path: string, content: string) => calling(["create_file", { path, content }]);
const DONE = { text: "Done, and all tests pass." };

test("the final tree is exactly right", async () => {
  const [loserEnds, doublerEnds] = [held(DONE), held(DONE)];
  const isolation = "worktree";
  const check = "node --test";
  const fleet = calling(
    delegating("fixer", { name: "fixer", isolation, check }),
    delegating("doubler", { after: ["fixer"], isolation, check }),
    delegating("liar", { isolation, check }),
    delegating("winner", { isolation }),
    delegating("loser", { isolation }),
    delegating("scribbler", { paths: ["NOTES.md"] }),
  );
  const world = await openWorld({
    files: FILES,
    settings: { permissions: { allow: ["run_command(node --test)"] }, subagents: { maxConcurrent: 6 } },
    scripts: {
      main: ({ step }) => (step === 0 ? fleet : { text: "Noted." }),
      fixer: [DONE, edit("math.js", "a - b", "a + b"), DONE],
      doubler: [
        edit("math.js", "// more", "exports.double = (a) => exports.add(a, a);"),
        create("test/double.js", testOf("math.double(4) === 8")),
        doublerEnds,
      ],
      liar: ({ step }) => (step === 0 ? create("test/broken.js", testOf("false")) : DONE),
      winner: [() => loserEnds.reached.then(() => edit("README.md", "Math", "Arithmetic")), DONE],
      loser: [edit("README.md", "Math", "Sums"), loserEnds],
      scribbler: [edit("NOTES.md", "notes", "scribbles"), DONE],
    },
  });
  const git = makeRepository(world);
  world.write("math.js", MATH.replace("'math'", "'unsaved'"));

  const run = world.start(["-p", "go"]);
  await doublerEnds.reached;
  await eventually(() => world.read("README.md").includes("Arithmetic"));
  run.child.kill("SIGKILL");
  await run.exited;
  for (const reply of [loserEnds, doublerEnds]) reply.release();
  const { agents } = await world.json("-c");
  const by = (name: string) => agents.find(({ description }) => description === `job ${name}`);
  expect(["fixer", "doubler", "liar", "winner", "loser", "scribbler"].map((name) => by(name).status)).toEqual([
    "completed",
    "completed",
    "failed",
    "completed",
    "failed",
    "completed",
  ]);
  await world.json("-c", `/agents undo ${by("scribbler").ref}`);

  expect(git("status", "--porcelain")).toBe(" M README.md\n M math.js\n?? test/double.js\n");
  expect([world.read("README.md"), world.read("math.js")]).toEqual([
    "# Arithmetic\n",
    "exports.add = (a, b) => a + b;\n\nexports.double = (a) => exports.add(a, a);\n\nexports.name = 'unsaved';\n",
  ]);
  expect(git("show", `${/flotilla\/\S+/.exec(by("loser").reason)}:README.md`)).toBe("# Sums\n");
  expect([git("rev-list", "--count", "HEAD"), git("worktree", "list").trim().split("\n").length]).toEqual(["1\n", 1]);
  expect(execFileSync(process.execPath, ["--test"], { cwd: world.cwd, env: world.env, encoding: "utf8" })).toMatch(
    /pass 2/,
  );
});
