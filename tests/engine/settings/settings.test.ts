import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openWorld, type WorldOptions } from "../../support/cli.ts";
import { API_KEY, startServer } from "../../support/servers/index.ts";

const USER = "../home/.flotilla/config.yaml";
const PROJECT = ".flotilla/config.yaml";
const scripts = { hello: [{ text: "hi" }] };

async function open(options: WorldOptions = {}) {
  const world = await openWorld({ scripts, ...options });
  /** The rows of `/agents config` by key, each as "value from source". */
  async function limits(...flags: string[]) {
    const { code, stdout, stderr } = await world.run([...flags, "-p", "/agents config"]);
    expect(code, stderr).toBe(0);
    const rows = stdout.split("\n").map((line) => line.split(/ {2,}/));
    return { ...Object.fromEntries(rows.map(([key, value, source]) => [key, `${value} from ${source}`])), stderr };
  }
  const addToUserFile = (text: string) =>
    world.write(USER, `${world.read(USER).replace("permissions:\n  sandbox: false\n", "")}${text}\n`);
  return { ...world, limits, addToUserFile, userFile: join(world.cwd, USER), projectFile: join(world.cwd, PROJECT) };
}

describe("the layers of settings", () => {
  test("the defaults are the documented ones", async () => {
    const { limits } = await open();
    expect(await limits()).toMatchObject({
      enabled: "true from default",
      mode: "auto from default",
      maxConcurrent: expect.stringContaining("from auto"),
      maxBackground: "8 from default",
      maxPerTurn: "48 from default",
      maxFailures: "3 from default",
      maxDepth: "1 from default",
      maxSteps: "100 from default",
      timeout: "32m from default",
      inactivityTimeout: "5m from default",
      "budget.tokens": "none from default",
      stderr: "",
    });
  });

  test("go key by key: the user's file, the project's, --config, the environment, flags", async () => {
    const { limits, userFile, projectFile, cwd } = await open({
      settings: { subagents: { maxSteps: 50, maxPerTurn: 40, maxFailures: 9, maxConcurrent: 9 } },
      files: {
        [PROJECT]: "subagents: { maxPerTurn: 30, maxFailures: 8, maxConcurrent: 8 }",
        "extra.yaml": "subagents: { maxFailures: 7, maxConcurrent: 7 }\nbudget: { tokens: 900 }",
      },
      env: { SUBAGENTS_MAX_CONCURRENT: "6", SUBAGENTS_MODE: "manual", SUBAGENTS_ENABLED: "FALSE" },
    });
    expect(await limits("--config", "extra.yaml", "--mode", "auto", "--budget-tokens", "800")).toMatchObject({
      maxSteps: `50 from ${userFile}`,
      maxPerTurn: `30 from ${projectFile}`,
      maxFailures: `7 from ${join(cwd, "extra.yaml")}`,
      maxConcurrent: "6 from SUBAGENTS_MAX_CONCURRENT",
      enabled: "false from SUBAGENTS_ENABLED",
      mode: expect.stringMatching(/^auto /),
      "budget.tokens": expect.stringMatching(/^800 /),
    });
  });

  test("--model, --permissions and --cwd override the settings", async () => {
    const { json, server, read } = await open({
      settings: { permissions: { mode: "ask" } },
      files: { "app/a.txt": "" },
      scripts: { work: [{ calls: [["run_command", { command: "echo made > b.txt" }]] }, { text: "done" }] },
    });
    await json("@@work", "--model", "local/tiny", "--permissions", "ALL", "--cwd", "app");
    expect([server.requests[0]?.model, read("app/b.txt")]).toEqual(["tiny", "made\n"]);
  });

  test("FLOTILLA_HOME moves the user's file", async () => {
    const { limits, read, write } = await open({ env: { FLOTILLA_HOME: "../data" } });
    write("../data/config.yaml", `${read(USER)}subagents: { maxSteps: 7 }`);
    expect((await limits()).maxSteps).toMatch(/^7 from .*data.config\.yaml/);
  });

  test("an empty variable counts as unset", async () => {
    const { limits, userFile } = await open({
      settings: { subagents: { maxConcurrent: 3 } },
      env: { SUBAGENTS_MAX_CONCURRENT: "", SUBAGENTS_ENABLED: " ", SUBAGENTS_MODE: "", FLOTILLA_HOME: "" },
    });
    expect(await limits()).toMatchObject({
      maxConcurrent: `3 from ${userFile}`,
      enabled: "true from default",
      stderr: "",
    });
  });

  test("a key may come from a variable, and one that is not set is named", async () => {
    const { run, env } = await open({ provider: { apiKey: `\${MY_KEY}` } });
    expect((await run(["-p", "/model"])).stderr).toMatch(/providers\.local\.apiKey.*MY_KEY is not set/);
    Object.assign(env, { MY_KEY: API_KEY });
    expect(await run(["-p", "@@hello"])).toMatchObject({ code: 0, stdout: "hi\n" });
  });

  test("with no model and an empty key, it exits 2 and names the ways to get one", async () => {
    const { run, write } = await open({ env: { ANTHROPIC_API_KEY: "" } });
    write(USER, "");
    const result = await run(["-p", "/model"]);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/ANTHROPIC_API_KEY.*local server/s) });
  });
});

describe("a settings file", () => {
  test("may have a BOM, CRLF, capitals, quoted numbers and empty sections", async () => {
    const { limits, read, write, userFile } = await open();
    const more = `subagents:\n  enabled: "True"\n  mode: MANUAL\n  maxSteps: "12"\n  timeout: 90S\nbudget:\nagents:\n`;
    write(USER, `\ufeff${read(USER)}${more}`.replaceAll("\n", "\r\n"));
    expect(await limits()).toMatchObject({
      enabled: `true from ${userFile}`,
      mode: `manual from ${userFile}`,
      maxSteps: `12 from ${userFile}`,
      timeout: `1m 30s from ${userFile}`,
      stderr: "",
    });
  });

  test("warns of unknown keys, kinds and tools, with a guess, and the rest of it holds", async () => {
    const { limits, userFile } = await open({
      settings: {
        colour: "blue",
        subagents: { maxStep: 5, maxDepth: 2 },
        agents: { explorer: { effort: "low" } },
        permissions: { deny: ["read_files(.env)"] },
      },
    });
    const { stderr, maxDepth } = await limits();
    expect(maxDepth).toBe(`2 from ${userFile}`);
    expect(stderr).toContain(`${userFile}: colour`);
    for (const guess of [/subagents\.maxStep .*maxSteps\?/, /explorer.*explore\?/, /read_files.*read_file\?/]) {
      expect(stderr).toMatch(guess);
    }
  });

  test.each([
    ["subagents: { maxConcurrent: 0 }", /subagents\.maxConcurrent must be auto or a whole number.*not 0/],
    ["subagents: { maxSteps: 2.5 }", /subagents\.maxSteps must be a whole number/],
    ["subagents: { enabled: maybe }", /subagents\.enabled must be true or false/],
    ["subagents: { timeout: 30 }", /subagents\.timeout must be .*unit.*5m/],
    ["subagents: 4", /subagents must hold keys.*maxConcurrent/],
    ["permissions: { mode: yolo }", /permissions\.mode must be one of ask, auto, all.*yolo/],
    ['permissions: { deny: ["rm -rf *"] }', /permissions\.deny must be .*run_command\(/],
    ['budget: { usd: "2,50" }', /budget\.usd must be .*2\.50/],
    ["models: { small: [tiny] }", /models\.small must be .*provider\/id/],
    ["subagents:\n\tmaxSteps: 5", /YAML.*line \d+/],
  ])("with %j exits 2, naming the file, the key and what is accepted", async (text, message) => {
    const { run, addToUserFile, userFile, server } = await open();
    addToUserFile(text);
    const { code, stdout, stderr } = await run(["-p", "@@hello"]);
    expect([code, stdout, server.requests]).toEqual([2, "", []]);
    expect(stderr).toContain(userFile);
    expect(stderr).toMatch(message);
  });

  test("never has a wrong key echoed", async () => {
    const { run } = await open({ provider: { apiKey: "Bearer made-up-secret" } });
    const { code, stderr } = await run(["-p", "@@hello"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("providers.local.apiKey")]);
    expect(stderr).not.toContain("made-up-secret");
  });
});

test.each([
  [["--permissions", "yolo"], {}, /--permissions must be one of ask, auto, all/],
  [["--budget-tokens", "lots"], {}, /--budget-tokens must be .*500k/],
  [["--model", "other/big"], {}, /other\/big is not configured.*local/],
  [["--config", "nope.yaml"], {}, /nope\.yaml does not exist/],
  [[], { SUBAGENTS_MODE: "sometimes" }, /SUBAGENTS_MODE.* must be one of auto, manual/],
])("a wrong flag or variable, %j %j, exits 2 and is named", async (flags, env, message) => {
  const { run } = await open({ env });
  expect(await run([...flags, "-p", "@@hello"])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

describe("a project's settings", () => {
  test("need no trust to choose a configured model, lower limits and deny", async () => {
    const { run, server } = await open({
      settings: { permissions: { mode: "all", deny: ["read_file(mine)"] } },
      files: {
        [PROJECT]: "model: local/tiny\nsubagents: { timeout: 1m }\npermissions: { mode: ask, deny: [read_file(.env)] }",
      },
    });
    const { stdout, stderr } = await run(["-p", "/permissions"]);
    expect(stdout).toMatch(/mode: ask.*read_file\(mine\).*read_file\(\.env\)/s);
    expect(stderr).toBe("");
    await run(["-p", "@@hello"]);
    expect(server.requests[0]?.model).toBe("tiny");
    expect((await run(["trust"])).stdout).toMatch(/Nothing .* needs trust/);
  });

  test("cannot raise or lift a limit until trusted, and a warning says so", async () => {
    const { limits, userFile, projectFile } = await open({
      settings: { subagents: { maxConcurrent: 1, mode: "manual" }, budget: { tokens: 900 } },
      files: {
        [PROJECT]: "subagents: { maxConcurrent: auto, mode: auto, maxDepth: 5, maxSteps: 9 }\nbudget: { tokens: null }",
      },
    });
    expect(await limits()).toMatchObject({
      maxConcurrent: `1 from ${userFile}`,
      mode: `manual from ${userFile}`,
      maxDepth: "1 from default",
      maxSteps: `9 from ${projectFile}`,
      "budget.tokens": `900 from ${userFile}`,
      stderr: expect.stringMatching(/flotilla trust.*subagents\.maxDepth/),
    });
  });

  test("cannot send requests elsewhere until trusted, and trust shows where but not the key", async ({
    onTestFinished,
  }) => {
    const other = await startServer("compatible", scripts);
    onTestFinished(() => other.close());
    const { run, server } = await open({
      files: { [PROJECT]: `providers: { local: { baseUrl: "${other.url}", apiKey: "${API_KEY}" } }` },
    });
    await run(["-p", "@@hello"]);
    expect([server.requests.length, other.requests.length]).toEqual([1, 0]);
    const { stdout } = await run(["trust"]);
    expect(stdout).toContain(`providers.local.baseUrl: ${other.url}`);
    expect(stdout).not.toContain(API_KEY);
    await run(["-p", "@@hello"]);
    expect([server.requests.length, other.requests.length]).toEqual([1, 1]);
  });

  test("widen permissions once trusted, in that folder only, until what they would change changes", async () => {
    const settings = "permissions: { mode: all, allow: [run_command(make)] }";
    const { run, write } = await open({ files: { [PROJECT]: settings, [`copy/${PROJECT}`]: settings } });
    const rules = (...flags: string[]) => run([...flags, "-p", "/permissions"]);
    const ignored = {
      stdout: expect.stringMatching(/mode: auto\nAllow: none/),
      stderr: expect.stringContaining("flotilla trust"),
    };
    expect(await rules()).toMatchObject(ignored);
    expect(await run(["trust"])).toMatchObject({ code: 0, stdout: expect.stringMatching(/mode: all.*make/s) });
    write(PROJECT, `# A comment and a lower limit are no change.\n${settings}\nsubagents: { maxSteps: 5 }`);
    expect(await rules()).toMatchObject({ stdout: expect.stringMatching(/mode: all.*make/s), stderr: "" });
    expect(await rules("--cwd", "copy")).toMatchObject(ignored);
    write(PROJECT, settings.replace("make", "*"));
    expect(await rules()).toMatchObject(ignored);
  });

  test("keep their deny rules when one of them names a variable", async () => {
    const { run } = await open({
      files: { [PROJECT]: `permissions: { deny: ["read_file(.env)", "read_file(\${HOME}/.ssh)"] }` },
    });
    expect((await run(["-p", "/permissions"])).stdout).toContain("read_file(.env)");
  });
});
