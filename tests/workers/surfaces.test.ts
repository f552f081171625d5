// Every surface shows a remote agent's progress and its worker.
import { expect, onTestFinished, test } from "vitest";
import { expectAccessible, openPage, PHONE, shows, useBrowser } from "../support/browser.ts";
import { reactingTo } from "../support/chat.ts";
import { openWorld } from "../support/cli.ts";
import { startTelegram, TOKEN, USER } from "../support/telegram/fake.mjs";
import { openTerminal } from "../support/terminal.ts";
import { eventually, held, never } from "../support/wait.ts";
import { serveWeb } from "../support/web.ts";
import { calling, delegating, mapping } from "../support/wired.ts";
import { connect } from "../surfaces/mcp/client.ts";
import { openCluster, WAIT_MS } from "./support/cluster.ts";

useBrowser();

const REMOTE = { remote: true };
const WRITING = calling(["create_file", { path: "made.txt", content: "ONE" }], ["run_command", { command: "ls" }]);
const BOTH = reactingTo({ go: calling(delegating("w", REMOTE), mapping(["quick", "slow"], REMOTE)) });
const ITEMS = { quick: [{ text: "Fine." }], slow: never };

/** A column may have only the end of a long name. */
const pidOf = ({ name }: { name: string }) => name.replace(/.*:/, ":");

test("the terminal and the web show where work is, and say that it goes on once the session is closed", async () => {
  const last = held({ text: "Done." });
  const { starter, addWorker } = await openCluster({ scripts: { main: BOTH, w: [WRITING, last], ...ITEMS } });
  const terminal = openTerminal(starter, [], { rows: 30 });
  await terminal.shows("big ·");
  await terminal.send("go");
  await terminal.shows(/waiting a1 .* for a worker[\s\S]* m1 map on workers .* waiting for a worker/);
  const [worker, web] = await Promise.all([addWorker(), serveWeb(starter)]);
  await last.reached;
  await terminal.shows(
    new RegExp(`0/\\d+ agents · 2 remote[\\s\\S]* a1 on \\S*${pidOf(worker)} [\\s\\S]* m1 map on 1 worker `),
  );
  await terminal.send("/map items m1");
  await terminal.shows(new RegExp(`m1.0 \\S*${pidOf(worker)} quick +Fine.\n.* m1.1 \\S*${pidOf(worker)} slow`));
  terminal.press("escape");
  await terminal.hides("Esc back");

  const link = new URL(web.link);
  link.pathname = `/sessions/${(await web.call("GET", "/sessions")).body[0].id}`;
  const { page, card, unfold } = await openPage(link);
  await page.setViewportSize(PHONE);
  const map = page.getByRole("article", { name: "Map m1" });
  await map.getByRole("button").first().click();
  await shows(map, "On 1 worker", `${pidOf(worker)} · Fine.`, `${pidOf(worker)} · Thinking`);
  await unfold("a1");
  await shows(card("a1"), `on the worker ${worker.name}`, "Commands ls exit code 0", /Files made.txt .*ONE/);
  await terminal.send("/agents diff a1");
  await terminal.shows(/come here from its worker when it ends. So far it has\s+changed made.txt/);
  await expectAccessible(page);
  last.release();
  await terminal.shows(`on ${worker.name}, 1 file merged`);
  await shows(card("a1"), "merged into the workspace");

  await expect.poll(() => starter.from("main").at(-1).latest).toContain(`Worker: ${worker.name}`);
  terminal.press("ctrl+d");
  await terminal.shows("The workers go on with the map m1.");
  await shows(page.getByRole("main"), "The workers go on with the map m1.");
});

test("a headless run says which worker took an agent, and when it moves", async () => {
  const first = held(WRITING);
  const main = reactingTo({ go: calling(delegating("w", REMOTE)) });
  const { starter, addWorker } = await openCluster({ scripts: { main, w: [first, { text: "Done." }] } });
  const run = starter.start(["-p", "go"]);
  const one = await addWorker();
  await first.reached;
  await expect.poll(() => run.stderr).toContain(`a1   runs on the worker ${one.name}\n`);
  one.kill("SIGTERM");
  const other = await addWorker();
  first.release();
  const { stderr } = await run.exited;
  expect(stderr).toMatch(new RegExp(`a1   waiting for a worker\n[\\s\\S]*a1   moved to the worker ${other.name}\n`));
  expect((await starter.run(["-c", "-p", "/agents view a1"])).stdout).toContain(`Status: completed on ${other.name}`);
});

test("Telegram and an MCP client are told the worker, and only a session with workers offers them", async () => {
  const telegram = await startTelegram({ speed: 5 });
  onTestFinished(() => telegram.close());
  const last = held({ text: "Done." });
  const { starter, addWorker } = await openCluster({
    scripts: { main: BOTH, w: [last], ...ITEMS },
    settings: { telegram: { token: TOKEN, apiRoot: telegram.url, allowUsers: [USER] } },
  });
  starter.start(["telegram"], { speed: 5 });
  const [worker, remote, local] = await Promise.all([addWorker(), connect(starter), openWorld().then(connect)]);
  const hears = (part: string) => eventually(() => telegram.messages.some(({ text }) => text.includes(part)), WAIT_MS);
  telegram.write("go");
  await hears(`a1 job w · on ${worker.name}`);
  await hears("m1 running on 1 worker");
  last.release();
  await hears(`a1 completed on ${worker.name}`);
  expect(telegram.violations).toEqual([]);

  const offering = async ({ client }: typeof local) =>
    (await client.listTools()).tools.flatMap(({ name, inputSchema }) => (inputSchema.properties.remote ? name : []));
  expect([await offering(remote), await offering(local)]).toEqual([["delegate_task", "map_task"], []]);
  const result = await remote.call("delegate_task", { task: "@@quick go", background: false, ...REMOTE });
  expect(result).toContain(`Worker: ${worker.name}`);
  await remote.call("map_task", { task: "@@{{item}} go", items: ["slow"], agent: "answer", ...REMOTE });
  await expect.poll(() => remote.call("list_agents")).toContain("running on 1 worker: 0 completed, 1 running");
});
