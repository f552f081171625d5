// Teammates in real tmux, and in iTerm2 by way of a fake for it2.

import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { API_KEY } from "../../support/servers/index.ts";
import { eventually } from "../../support/wait.ts";
import { ASKING, openStarter, starting } from "./support.ts";

/** Its home has awkward characters, and its key is in a variable that a pane does not inherit. */
async function openTeam(backend: "tmux" | "iTerm2" | "none", columns = 160) {
  const away = [ASKING, ({ latest }) => ({ text: `RESULT ${latest}` })];
  const settings = { questions: { personTimeout: "1ms", agentTimeout: "1ms" } };
  const world = await openStarter(
    { scripts: { away }, settings, provider: { apiKey: "$".concat("{MY_KEY}") } },
    starting({ pane: true }),
  );
  const [socket, home, bin] = ["tmux", `it's a "home" $HOME #{x}`, "bin"].map((name) => join(world.home, name));
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-S", socket, "-f", "/dev/null", ...args], { env: own, encoding: "utf8" }).trim();
  const own = { ...world.env };
  renameSync(join(world.home, ".flotilla"), home);
  const first = tmux("new-session", "-d", "-x", String(columns), "-y", "30", "-P", "-F", "#{pane_id}", "cat");
  onTestFinished(() => void tmux("kill-server"));
  mkdirSync(bin);
  symlinkSync(join(import.meta.dirname, "it2.mjs"), join(bin, "it2"));
  const ofBackend = {
    tmux: { TMUX: `${socket},0,0`, TMUX_PANE: first },
    iTerm2: {
      TERM_PROGRAM: "iTerm.app",
      ITERM_SESSION_ID: "w0t0p0:ABCD",
      PANES: socket,
      IT2_LOG: join(world.home, "it2.log"),
      PATH: `${bin}:${own.PATH}`,
    },
    none: {},
  };
  Object.assign(world.env, { FLOTILLA_HOME: home, MY_KEY: API_KEY }, ofBackend[backend]);
  const others = () =>
    tmux("list-panes", "-a", "-F", "#{pane_id}")
      .split("\n")
      .filter((pane) => pane !== first);
  const paneWith = (text: string) =>
    eventually(() => others().find((pane) => tmux("capture-pane", "-p", "-t", pane).includes(text)));
  return { ...world, tmux, others, paneWith };
}

test.each(["tmux", "iTerm2"] as const)(
  "in %s a teammate waits for its person, reports back, and closes",
  async (backend) => {
    const team = await openTeam(backend);
    expect((await team.json("/teams on")).text).toContain(`a pane of ${backend}`);
    const result = team.json("-c", "go");
    const pane = await team.paneWith("WHICH-REGION?");
    const commandLines =
      team.tmux("list-panes", "-a", "-F", "#{pane_start_command}") +
      (backend === "iTerm2" ? team.read(team.env.IT2_LOG) : "");
    expect(commandLines).not.toMatch(/pwned|MY_KEY/);
    await team.paneWith("Enter");
    team.tmux("send-keys", "-t", pane, "-l", "EU-WEST\r");
    expect((await result).agents).toMatchObject([{ status: "completed", result: "RESULT Answer: EU-WEST" }]);
    expect(team.from("main").at(-1).told).not.toContain("WHICH-REGION");
    await eventually(() => team.others().length === 0);
    await team.noneLeft();
  },
);

test("a pane that is closed stops its teammate, and a resume opens another", async () => {
  const team = await openTeam("tmux");
  await team.json("/teams on");
  const first = team.json("-c", "go");
  team.tmux("kill-pane", "-t", await team.paneWith("WHICH-REGION?"));
  expect((await first).agents).toMatchObject([
    { status: "stopped", reason: expect.stringContaining("its pane was closed") },
  ]);
  await team.noneLeft();
  const second = team.start(["-c", "-p", "/agents resume a1"]);
  await team.paneWith("WHICH-REGION?");
  second.child.kill("SIGINT");
  await second.exited;
  const off = team.start(["-c", "-p", "--json", "/teams off"]);
  await eventually(() => off.stdout.includes("status_changed"));
  expect(team.others()).toHaveLength(1);
});

test.each([
  ["teams are off", "tmux", 160, "/teams off", "until the user types /teams on"],
  ["there is no backend", "none", 160, "/teams on", "neither tmux nor iTerm2"],
  ["there is no room", "tmux", 2, "/teams on", "no room for another pane"],
  ["the API is off", "iTerm2", 160, "/teams on", "Python API is off"],
] as const)("when %s, it runs detached and says why", async (_, backend, columns, command, why) => {
  const team = await openTeam(backend, columns);
  team.env.IT2_API = "off";
  await team.json(command);
  const { agents, events } = await team.json("-c", "go");
  expect([agents[0].status, team.others()]).toEqual(["completed", []]);
  expect(events.find(({ type }) => type === "warning").text).toContain(why);
  expect(team.from("main").at(-1).told).toContain(why);
  if (backend === "iTerm2") expect((await team.run(["doctor"])).stdout).toMatch(/! Panes .*Python API is off/);
});
