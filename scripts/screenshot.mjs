// Runs `flotilla web` against a scripted model, and photographs it as docs/web.png.
// Given a folder, it also puts every view there: light and dark, wide and narrow.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { runnerImport } from "vite";
import { FILES, PROMPT, SCRIPTS, SECOND_PROMPT } from "./screenshot-fixture.mjs";

const SIZES = { wide: { width: 1440, height: 860 }, narrow: { width: 390, height: 780 } };
const [folder] = process.argv.slice(2);
const pathOf = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
const load = async (name) => (await runnerImport(pathOf(name))).module;

const { API_KEY, startServer } = await load("tests/support/servers/index.ts");
const { launchChromium } = await load("tests/support/chromium.ts");
const model = await startServer("anthropic", SCRIPTS);
const home = mkdtempSync(join(tmpdir(), "flotilla-screenshot-"));
const settings = {
  providers: { anthropic: { baseUrl: model.url, apiKey: API_KEY } },
  subagents: { maxConcurrent: 3, maxDepth: 2 },
};
// Without the sandbox a command asks, so the picture has its approval on any machine.
const permissions = { sandbox: false };
write(".flotilla/config.yaml", JSON.stringify({ model: "anthropic/claude-sonnet-5-5", permissions, ...settings }));
for (const [name, text] of Object.entries(FILES)) write(join("ferry", name), text);

const browser = await launchChromium();
const server = spawn(process.execPath, [pathOf("dist/cli.js"), "web", "--port", "0"], {
  cwd: home,
  env: { PATH: process.env.PATH, HOME: home },
  stdio: ["ignore", "pipe", "inherit"],
});
const page = await browser.newPage({ viewport: SIZES.wide, reducedMotion: "reduce" });
const button = (name) => page.getByRole("button", { name }).first();
const box = page.getByRole("textbox", { name: "Message" });
try {
  await page.goto(/http:\S+/.exec(await once(server.stdout, "data"))[0]);
  await chatWithDocuments();
  await fleetAtWork();
  console.log("Wrote docs/web.png");
} finally {
  await browser.close();
  if (server.kill()) await once(server, "exit");
  await model.close();
  rmSync(home, { recursive: true, force: true });
}

async function chatWithDocuments() {
  await box.fill("/ag");
  await shoot("new-chat");
  await box.fill(SECOND_PROMPT);
  await box.press("Enter");
  await button("Details").click();
  await shoot("answer");
  await button("Documents").click();
  await shoot("documents");
}

async function fleetAtWork() {
  await page.getByRole("link", { name: "New chat" }).click();
  await button("Attach a computer").click();
  await button("ferry").click();
  await button("src").waitFor();
  await shoot("attach");
  await button("Attach this folder").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await box.fill(PROMPT);
  await box.press("Enter");
  await button("Yes, once").waitFor();
  await button(/Search nextBoat.* [2-9]s/).waitFor();
  await shoot("cards");
  await button(/^Fleet/).click();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: pathOf("docs/web.png") });
  await shoot("fleet");
  await page.getByRole("region", { name: "Fleet" }).getByText("Fix the fare").click();
  await shoot("viewer");
  await button("Close the panel").click();
  await button(/^No$/).click();
  await button(/Fix the fare/).click();
  await shoot("open-card");
}

async function shoot(view) {
  if (!folder) return;
  for (const size of ["narrow", "wide"]) {
    await page.setViewportSize(SIZES[size]);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${view}-${size}-${colorScheme}.png`) });
    }
  }
}

function write(name, text) {
  mkdirSync(dirname(join(home, name)), { recursive: true });
  writeFileSync(join(home, name), text);
}
