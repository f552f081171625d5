// The layouts here are what pip, uv, npm and pnpm leave, made by hand.
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { makeRepository } from "../../support/git.ts";
import { call, delegate, type FleetOptions, openFleet, type Scripts } from "../../support/library.ts";
import { runCommand } from "../../support/tools.ts";

const SITE = "lib/python3.11/site-packages";
const create = (path: string, content: string) => call("create_file", { path, content });

async function openProject(files: Record<string, string>, worktree: object = {}) {
  const scripts: Scripts = {};
  const settings: FleetOptions["settings"] = { permissions: { mode: "all" }, worktree };
  const ignore = "node_modules\nenv311/\n.env\nout/\n";
  const fleet = await openFleet(scripts, { files: { ".gitignore": ignore, "src/code": "old", ...files }, settings });
  const git = makeRepository(fleet);
  let turns = 0;
  return {
    ...fleet,
    git,
    link(path: string, target: string) {
      mkdirSync(dirname(resolve(fleet.cwd, path)), { recursive: true });
      symlinkSync(target, resolve(fleet.cwd, path));
    },
    program(path: string, text: string) {
      fleet.write(path, text);
      chmodSync(resolve(fleet.cwd, path), 0o755);
    },
    /** Has an isolated agent take these steps, and gives the result as its parent reads it. */
    async work(steps: ReturnType<typeof call>[], input: object = {}, env: object = {}) {
      const name = `w${turns++}`;
      scripts[name] = [...steps, "ok"];
      scripts.main = [delegate(name, { isolation: "worktree", background: false, ...input }), "done"];
      const session = await fleet.open({ env: { ...fleet.env, ...env } });
      await session.send("go");
      await session.close();
      return { result: fleet.from("main").at(-1)?.news ?? "", heard: fleet.heard(name) };
    },
  };
}

const EDIT = runCommand("printf new > src/code");
const PASSED = /Check: .* passed \(exit code 0\)\n/;

test("no write to a dependency or a cache reaches the user's copy, and none is reported as the agent's", async () => {
  const { work, read, link, write, cwd } = await openProject({ "node_modules/dep/index.js": "dep" });
  write("node_modules/.vite-temp/old", "");
  write("../store/other/index.js", "other");
  link("node_modules/absolute", join(cwd, "node_modules/dep"));
  link("src/node_modules", "../../store");
  const patch = "echo 1 >> node_modules/dep/index.js; echo 2 >> node_modules/absolute/index.js";
  const { result } = await work([runCommand(`${patch}; echo 3 >> src/node_modules/other/index.js`)], {
    check: "mkdir -p node_modules/.vite-temp && touch node_modules/.vite-temp/new && grep 2 node_modules/dep/index.js",
  });
  expect(result).toMatch(PASSED);
  expect(result).toContain("Worktree: merged into the workspace\n");
  expect(result).toContain("installing: node_modules/dep/index.js, src/node_modules/other/index.js had been");
  expect(
    ["dep/index.js", ".vite-temp/new", "../../store/other/index.js"].map((name) => read(`node_modules/${name}`)),
  ).toEqual(["dep", undefined, "other"]);
});

test("links and pnpm's scripts lead to the worktree's sources, and a link to another project still works", async () => {
  const { work, link, program, write, cwd, root } = await openProject({ "node_modules/dep/index.js": "" });
  write("../sibling/code", "beside");
  link("../alias", cwd);
  link("node_modules/@own/relative", "../../src");
  link("node_modules/aliased", join(root, "alias/src"));
  link("node_modules/sibling", "../../sibling");
  program("node_modules/.bin/tool", `#!/bin/sh\nexport NODE_PATH="/usr/lib:${cwd}/src"\ncat "\${NODE_PATH#*:}/code"\n`);
  const { heard } = await work([
    EDIT,
    runCommand("cd node_modules; cat {@own/relative,aliased,sibling}/code; .bin/tool"),
  ]);
  expect(heard).toContain("newnewbesidenew");
});

test.each(["env311", "../outside env", ".."])(
  "the editable installs of the environment %s import the agent's code",
  async (name) => {
    const { work, write, read, program, link, cwd, env } = await openProject({});
    const venv = join(cwd, name);
    write(`${name}/pyvenv.cfg`, "home = /usr/bin\n");
    write(`${name}/${SITE}/__editable__.a-1.pth`, `${cwd}/src\n`);
    write(`${name}/${SITE}/b.egg-link`, `${cwd}/src\n.`);
    write(`${name}/${SITE}/__editable___c_finder.py`, `MAPPING = {'c': '${cwd}/src'}\n`);
    write(`${name}/bin/activate`, `VIRTUAL_ENV="${venv}"\n`);
    link(`${name}/bin/python`, "/bin/sh");
    const imports = `cd "$VIRTUAL_ENV/${SITE}"; cat "$(cat *.pth)/code" "$(head -1 *link)/code" "$(cut -d\\' -f4 *.py)/code"`;
    program(`${name}/bin/pytest`, `#!/bin/sh\n. "${venv}/bin/activate"; touch "$VIRTUAL_ENV/ran"; ${imports}\n`);
    program(`${name}/bin/pip`, `#!${venv}/bin/python\n`);
    const active = { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${env.PATH}` };
    const check = '[ "$(pytest)" = newnewnew ] && grep -F "$VIRTUAL_ENV/bin/python" "$(command -v pip)"';
    const { result } = await work([EDIT], { check }, active);
    expect(result).toMatch(PASSED);
    expect(result).toContain("Files changed: src/code\n");
    expect(read(`${name}/ran`)).toBeUndefined();
  },
);

test("variables that point into the checkout point into the worktree, and Cargo builds apart", async () => {
  const { work, cwd, root } = await openProject({ "Cargo.toml": "" });
  const env = { PYTHONPATH: `/opt:${cwd}/src`, FLAGS: `-I${cwd}`, NEAR: `${cwd}2`, CARGO_TARGET_DIR: `${root}/target` };
  const show = runCommand('echo "$PYTHONPATH $FLAGS $NEAR $CARGO_TARGET_DIR" | sed "s|$(pwd)|HERE|g"');
  expect((await work([show], {}, env)).heard).toContain(`/opt:HERE/src -IHERE ${cwd}2 HERE/.flotilla-deps/target`);
});

test("a check that may reach the parent's code says so, with the way out", async () => {
  const { work, write, program, cwd, root, env } = await openProject({ "pyproject.toml": "" });
  write("../python/site/shop.pth", `${cwd}/src\n`);
  program("../python/bin/python3", `#!/bin/sh\necho ${root}/python/site\n`);
  const global = await work(
    [EDIT],
    { check: 'grep new "$PYTHONPATH/code"' },
    { PATH: `${root}/python/bin:${env.PATH}` },
  );
  expect(global.result).toMatch(/passed .*may not have tested the agent's code.*Python on the PATH.*worktree\.setup/);

  write("env311/pyvenv.cfg", "");
  write(`env311/${SITE}/shop-1.dist-info/direct_url.json`, JSON.stringify({ url: `file://${cwd}`, dir_info: {} }));
  expect((await work([], { check: "true" })).result).toMatch(/env311 holds an installed copy of the parent's shop-1/);
});

test("so does one beside an environment or a link that git does not ignore", async () => {
  const { work, write, link, cwd } = await openProject({});
  link("shortcut", join(cwd, "src"));
  expect((await work([], { check: "true" })).result).toContain("shortcut is a link into the parent's checkout");
  write("tracked/pyvenv.cfg", "");
  write(`tracked/${SITE}/shop.pth`, `${cwd}/src\n`);
  expect((await work([], { check: "true" })).result).toContain("tracked imports from the parent's checkout");
});

test("worktree.copy brings ignored files, and worktree.setup runs once, before the first step", async () => {
  const files = { ".env": "A", "src/.env": "B", "node_modules/x/.env": "", "out/a": "C", "out/b": "D" };
  const setup = "cat .env src/.env out/* >> out/made";
  const { work } = await openProject(files, { copy: ["**/.env", "out/a"], setup });
  const { result, heard } = await work([runCommand("cat out/made")]);
  expect(heard).toContain("ABC\n");
  expect(result).toContain(`Commands run: ${setup} (exit code 0); cat`);
  expect(result).toContain("Worktree: merged into the workspace\n");
});

test("an edit to a copied file is set aside, and the rest of the work is merged", async () => {
  const { work, read } = await openProject({ ".env": "old", "node_modules/dep/index.js": "old" }, { copy: [".env"] });
  const steps = [".env", "node_modules/dep/index.js", "src/code"].flatMap((path) => [
    call("read_file", { path }),
    create(path, "new"),
  ]);
  const { result } = await work(steps);
  const folder = /which are in (\S+): \.env, node_modules\/dep\/index\.js/.exec(result)?.[1];
  expect([".env", "node_modules/dep/index.js", "src/code", `${folder}/.env`].map(read), result).toEqual([
    "old",
    "old",
    "new",
    "new",
  ]);
});

test("a setup that fails ends the run with its output, and a resume tries it again until it has worked", async () => {
  const setup = "mkdir -p out; echo >> out/tries; [ $(wc -l < out/tries) -gt 1 ] || { echo no $((6 * 7)); exit 3; }";
  const settings = { permissions: { mode: "all" as const }, worktree: { setup } };
  const fleet = await openFleet({ w: ["ok"] }, { files: { ".gitignore": "out/" }, settings });
  makeRepository(fleet);
  const finish = async (more: object) => (await fleet.session.delegate({ task: "@@w go", ...more })).result;
  expect((await finish({ isolation: "worktree" })).reason).toMatch(/worktree\.setup .*exit code 3.*no 42/);
  expect(fleet.from("w")).toEqual([]);
  expect((await finish({ resume: "a1", check: "false" })).reason).toContain("its check");
  expect((await finish({ resume: "a1", check: "[ $(wc -l < out/tries) = 2 ]" })).status).toBe("completed");
});

test("a project's own worktree settings wait for trust", async () => {
  const config = "worktree: { setup: touch ran, copy: .env }";
  const fleet = await openFleet(
    { w: [runCommand("ls -a"), "ok"] },
    { files: { ".flotilla/config.yaml": config, ".gitignore": ".env", ".env": "" } },
  );
  makeRepository(fleet);
  await (await fleet.session.delegate({ task: "@@w go", isolation: "worktree" })).result;
  expect(fleet.heard("w")).toMatch(/^\.gitignore$/m);
  expect(fleet.heard("w")).not.toMatch(/^(ran|\.env)$/m);
});

test("a merge says when dependencies need installing", async () => {
  const { work } = await openProject({
    "package.json": '{"version":"1","dependencies":{"dep":"1"}}',
    "pyproject.toml": '[project]\nversion = "1"\ndependencies = [\n  "six",\n]\n',
    "node_modules/dep/package.json": '{"version":"1"}',
  });
  const advice = async (...steps: ReturnType<typeof call>[]) =>
    /Dependencies need installing: (.*)/.exec((await work(steps)).result)?.[1];
  const replace = (script: string) => runCommand(`sed -i.env '${script}' package.json pyproject.toml; rm *.env`);
  expect(await advice(replace('s/"1"/"2"/'))).toBeUndefined();
  expect(await advice(replace('s/six/ten/; s/"dep"/"other"/'), create("uv.lock", ""))).toBe(
    "the merge changed package.json, pyproject.toml, uv.lock",
  );
  expect(
    await advice(runCommand(`mkdir node_modules/new; echo '{"version":"2"}' > node_modules/dep/package.json`)),
  ).toBe("dep@2, new had been installed or patched only in the worktree");
});

test("no command is aimed at the parent's checkout, however it is spelled", async () => {
  const { work, link, cwd, root, git, read } = await openProject({});
  link("../home/project", cwd);
  const aimed = [
    `cd ${cwd} && git checkout -b x`,
    `git -C${cwd} checkout -b x`,
    `git --git-dir=${cwd}/.git branch x`,
    "git -C ~/project checkout -b x",
    'cd "$HOME" && cd project && git checkout -b x',
    "cd; git -C project checkout -b x",
    `echo x > ${"../".repeat(20)}${cwd.slice(1)}/src/code`,
    `P=${root}; sh -c "echo x > $P/workspace/src/code"`,
    `rm ${root}/work*/src/code`,
    `node -e 'fs.rmSync("${cwd}/src/code")'`,
  ];
  const fine = `ls .. ~ ${root} "$PWD/src" > /dev/null; echo workspace project ${cwd}2 $((6 * 7))`;
  const { heard } = await work([{ calls: [...aimed, fine].flatMap((command) => runCommand(command).calls) }]);
  expect(heard.match(/is your parent's.*use paths relative to it/g), heard).toHaveLength(aimed.length);
  expect(heard).toContain("2 42");
  expect([git("branch"), read("src/code")]).toEqual(["* main\n", "old"]);
  expect((await work([], { check: `cd ${cwd} && true` })).result).toMatch(/would not test .* use relative paths/);
});

test("a worktree made from another has its own dependencies and variables, and may name neither parent", async () => {
  const scripts: Scripts = { outer: [delegate("inner", { isolation: "worktree", background: false }), "ok"] };
  const files = { ".gitignore": "node_modules", "node_modules/dep/code": "dep" };
  const fleet = await openFleet(scripts, {
    files,
    settings: { permissions: { mode: "all" }, subagents: { maxDepth: 2 } },
  });
  makeRepository(fleet);
  const commands = ['echo "$NODE_PATH/$(cat $NODE_PATH/dep/code)"', "ls ../a1", `ls ${fleet.cwd}`];
  scripts.inner = [...commands.map((command) => runCommand(command)), "ok"];
  const session = await fleet.open({ env: { ...fleet.env, NODE_PATH: join(fleet.cwd, "node_modules") } });
  await (await session.delegate({ task: "@@outer go", isolation: "worktree" })).result;
  expect(fleet.heard("inner")).toMatch(/a2\/node_modules\/dep\n.*a1 is your parent's.*workspace is your parent's/s);
});

test("a file tool says when the parent's path has meant the worktree's copy", async () => {
  const { work, cwd } = await openProject({});
  const { heard } = await work([join(cwd, "src/code"), "src/code"].map((path) => call("read_file", { path })));
  expect(heard.match(/Your worktree's copy was used/g)).toHaveLength(1);
});
