// `flotilla web` in a scratch home, and a browser on it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chromium } from "playwright-core";
import { CLI } from "../environment.mjs";
import { createWorld, LOCAL } from "../terminal/world.mjs";
import { AGENT_COUNT } from "./workload.mjs";

const INSTALLED = ["/usr/bin/chromium", "/usr/bin/chromium-headless-shell"];

export async function withSite(setup, work) {
  const executablePath = process.env.CHROMIUM ?? INSTALLED.find(existsSync);
  if (!executablePath) throw new Error("This needs a browser. Install Chromium, or set CHROMIUM to its path.");
  const { world = createWorld(setup, LOCAL, { subagents: { maxConcurrent: AGENT_COUNT } }) } = setup;
  const browser = await chromium.launch({ executablePath });
  const server = spawn(process.execPath, [CLI, "web", "--port", "0"], {
    ...world,
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const link = new URL(/http:\S+/.exec(await once(server.stdout, "data"))[0]);
    async function post(path, body) {
      const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
      const response = await fetch(`${link.origin}/api${path}`, {
        method: "POST",
        headers,
        body: JSON.stringify(body),
      });
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    }
    async function newChat() {
      const { id } = await post("/sessions", {});
      const command = (body) => post(`/sessions/${id}/commands`, body);
      await command({ type: "computer", folder: world.cwd });
      return { id, command, url: `${link.origin}/sessions/${id}${link.search}` };
    }
    return await work({ link, newChat, newPage: () => browser.newPage({ viewport: { width: 1280, height: 800 } }) });
  } finally {
    await browser.close();
    server.kill();
    await once(server, "exit");
  }
}
