import { expect, test } from "vitest";
import { attempt } from "../../eval/attempt.mjs";
import { table } from "../../eval/report.mjs";
import { TASKS } from "../../eval/tasks/index.mjs";
import { installFakeLlama, weights } from "../engine/local-model/fixtures.ts";
import { openWorld } from "../support/cli.ts";
import { scratchFolders } from "../support/library.ts";

test.each(TASKS)("the check of $id accepts its solution and nothing less", ({ files, solution, check }) => {
  const right = { text: solution.text ?? "Done.", files: { ...files, ...solution.files } };
  expect(check(right)).toBeUndefined();
  expect(check({ text: "Done.", files })).toBeTruthy();
  expect(check({ ...right, files: { ...right.files, "stray.txt": "" } })).toBeTruthy();

  if (solution.text) {
    expect(check({ files, text: `I looked.\n**${solution.text.replace(":", ":**")}.` })).toBeUndefined();
    for (const text of ["ANSWER: 7", `${solution.text}, 7`, solution.text.replace(/\w+$/, "")]) {
      expect(check({ files, text }), text).toBeTruthy();
    }
  }
  for (const [path, text] of Object.entries<string>(solution.files ?? {})) {
    for (const wrong of [files[path], text.slice(0, text.length / 2), text.replace(/\w+/g, "$&x")]) {
      expect(check({ ...right, files: { ...right.files, [path]: wrong } }), path).toBeTruthy();
    }
  }
});

test("an attempt goes through the built command, and only the fleet may delegate", async () => {
  const scripts = {
    main: [{ calls: [["delegate_task", { task: "@@w write it", background: false }]] }, { text: "Done." }],
    w: [{ calls: [["create_file", { path: ".nvmrc", content: "22\n" }]] }, { text: "Written." }],
  };
  const { home, env } = await openWorld({ scripts });
  const task = TASKS.find(({ id }) => id === "small/new-file");
  const options = { config: `${home}/.flotilla/config.yaml`, seconds: 50, tokens: "100k", env };
  const results = await Promise.all(["alone", "fleet"].map((arm) => attempt(task, arm, options)));
  expect(results).toMatchObject([
    { passed: false, agents: 0, fault: expect.stringContaining(".nvmrc") },
    { passed: true, agents: 1, calls: 2, model: "local/big" },
  ]);
  expect(table(results)).toMatch(/\| small \| fleet \| 1 of 1 \| 0 \| \d+ \| [1-9][\d,]* \| 2 \| 1 \|/);
});

test("it finds the model that setup has put on this machine", async () => {
  const { home, cwd, env, write } = scratchFolders();
  installFakeLlama(write, home);
  write(`${home}/models/tiny.gguf`, weights({ main: [{ text: "ANSWER: 42" }] }));
  write("own.yaml", "model: gguf/tiny\nproviders: { gguf: { file: tiny.gguf } }");
  const options = { ownHome: home, config: `${cwd}/own.yaml`, seconds: 50, tokens: "100k", env };
  expect(await attempt(TASKS[0], "alone", options)).toMatchObject({ passed: true, model: "gguf/tiny" });
});

test("a model that cannot be reached is an error, and not a score of zero", async () => {
  const { home, env } = await openWorld({ scripts: { main: [{ fault: "bad-key" }] } });
  const options = { config: `${home}/.flotilla/config.yaml`, seconds: 50, tokens: "100k", env };
  await expect(attempt(TASKS[0], "alone", options)).rejects.toThrow("local/big");
});
