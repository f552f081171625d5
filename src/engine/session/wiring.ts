// Joins the engine's parts for one session in one workspace.

import { AgentConfigs } from "../agents/index.ts";
import { Worktrees } from "../changes/index.ts";
import type { CommandContext } from "../commands/index.ts";
import { Fleet, type Maps, type SessionServices, type SessionSetup } from "../fleet/index.ts";
import { GitHub } from "../github/index.ts";
import type { Ledger } from "../journal/index.ts";
import { MapRunner } from "../map/index.ts";
import { McpServers } from "../mcp/index.ts";
import { BackgroundSessions } from "../remote/index.ts";
import { hasWorkers } from "../settings/index.ts";
import { adoptMcpTool, toolboxFor } from "../tools/index.ts";
import { Web } from "../web/index.ts";
import { Workspaces } from "../workspace/index.ts";
import { LazyStarter } from "./lazy-starter.ts";

/** Set for every server. A .mcp.json may list `flotilla mcp`, which would otherwise start itself without end. */
const IN_A_SERVER = "FLOTILLA_IN_MCP_SERVER";

const MAX_TOOLS = 100;

/** OpenAI's limit on one request. */
const MAX_TOOLS_IN_ALL = 128;

/** For each token of the window, so that the tools take about a third of it. */
const WEIGHT_FOR_EACH_TOKEN = 1.2;

/** A worker runs one item, and leaves its map to the starter. */
const NO_MAPS: Maps = { run: async () => {}, notice() {}, isBusy: false };

export interface Wiring extends CommandContext {
  /** Ends all that is running. Unfinished work goes on when the session is next opened. */
  stop(): Promise<unknown>;
}

export function wire(setup: SessionSetup, ledger: Ledger): Wiring {
  const { settings } = setup.configuration;
  const workspaces = new Workspaces(setup, ledger);
  const worktrees = new Worktrees(workspaces, ledger);
  const web = new Web(settings);
  const agents: AgentConfigs = new AgentConfigs(setup, ledger, workspaces, () => {
    const { pathsOf, blobs, files, jobs, hasSandbox } = workspaces;
    const { ownFolder, starter } = ledger.state;
    const github = new GitHub(settings.github);
    const mayUseWorkers = hasWorkers(settings) && !setup.isConfined;
    const tools = { pathsOf, blobs, files, jobs, hasSandbox, hasWorkers: mayUseWorkers, web, github, fleet };
    return toolboxFor(tools, setup.ownTools, {
      hasShell: !setup.isConfined,
      startsSessions: setup.isPortable && !ownFolder && !starter,
    });
  });
  const mcp = mcpServersFor(setup, workspaces, agents);
  const hooks = settings.hooks.length > 0 && !setup.isConfined ? loadHooks(setup, ledger, workspaces) : undefined;
  const starter = new LazyStarter(() => fleet);
  const services: SessionServices = { setup, ledger, agents, workspaces, worktrees, mcp, starter, hooks };
  const backgroundSessions = new BackgroundSessions(services);
  const maps = new MapRunner(services);
  const fleet: Fleet = new Fleet(services, backgroundSessions, setup.worker ? NO_MAPS : maps);
  const stop = () =>
    Promise.allSettled([
      workspaces.jobs.stopAll("ended with the session").then(() => workspaces.sandbox.close()),
      Promise.all([fleet.close(), starter.close()]).then(() => Promise.all([maps.close(), worktrees.close()])),
      web.close(),
      mcp.close(),
      backgroundSessions.close(),
    ]).then(() => workspaces.discardSnapshots().catch(() => {}));
  return { ...services, fleet, stop };
}

async function loadHooks({ configuration, worker }: SessionSetup, ledger: Ledger, workspaces: Workspaces) {
  const { Hooks } = await import("../hooks/index.ts");
  return new Hooks({ hooks: configuration.settings.hooks, ledger, workspaces, isOnWorker: worker !== undefined });
}

function mcpServersFor(setup: SessionSetup, workspaces: Workspaces, agents: AgentConfigs): McpServers {
  const { request, configuration, toolNames, isConfined } = setup;
  const { settings, servers } = configuration;
  return new McpServers({
    ...settings.mcp,
    servers: isConfined || request.env[IN_A_SERVER] ? [] : servers,
    get cwd() {
      return setup.worker?.root() ?? request.cwd;
    },
    env: { ...workspaces.commandEnv, [IN_A_SERVER]: "1" },
    toolLimits: () => ({
      tools: Math.min(MAX_TOOLS, MAX_TOOLS_IN_ALL - (toolNames.length - servers.length)),
      weight: agents.sessionModel.contextWindow * WEIGHT_FOR_EACH_TOKEN,
      isDenied: (name) => toolNames.includes(name) || workspaces.permissions().deny.forSubject(name) !== undefined,
    }),
    onReady: (tools) => agents.toolbox.workspace.push(...tools.map((tool) => adoptMcpTool(tool, workspaces.blobs))),
  });
}
