// Opens a new session or a stored one. Whatever can be refused is refused before anything is written.

import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  asMisuse,
  type FleetState,
  FlotillaError,
  isConfined,
  liveAgents,
  mainOf,
  misuse,
  type NewEvent,
  type Overview,
  refusal,
  type SessionOverrides,
} from "../../protocol/index.ts";
import { KindRegistry, ModelRegistry } from "../agents/index.ts";
import { recoverBatch } from "../changes/index.ts";
import { closeHostQuestions, type SessionSetup } from "../fleet/index.ts";
import {
  createSession,
  discardIfBlank,
  findSession,
  Ledger,
  latestSession,
  type SessionSummary,
} from "../journal/index.ts";
import { launchDaemon } from "../remote/index.ts";
import {
  AgentFiles,
  findSkills,
  homeOf,
  loadSettings,
  ORCHESTRATOR,
  SkillRegistry,
  settingsRequestOf,
  userHomeOf,
  workspaceOf,
} from "../settings/index.ts";
import { adoptTool, toolNamesWith } from "../tools/index.ts";
import type { OpenOptions } from "./options.ts";
import { overviewOf } from "./overview.ts";
import { Session, type SessionParts } from "./session.ts";
import { warningsAtOpening } from "./warnings.ts";
import { wire } from "./wiring.ts";

export async function openSession(options: OpenOptions): Promise<Session> {
  const stored = asMisuse(() => storedSession(options));
  return stored ? reopen(options, stored) : openNew(options);
}

async function openNew(options: OpenOptions): Promise<Session> {
  const { setup, choices, kind = ORCHESTRATOR.name } = prepare(options, false);
  asMisuse(() => setup.models.check({ choices }));
  const { folder } = createSession(setup.request, { kind, choices });
  const ledger = new Ledger(folder);
  try {
    const afterClosing = () => options.discardIfUnused && discardIfBlank(folder);
    return await sessionOn(wireWithWarnings(setup, ledger, choices), options, afterClosing);
  } catch (error) {
    ledger.close(error);
    discardIfBlank(folder);
    throw error;
  }
}

/** Stores a session without opening it, and returns its id. With no `cwd` it is private. */
export async function storeSession(options: OpenOptions): Promise<string> {
  const home = homeOf(options);
  if (!options.cwd) mkdirSync(join(home, "chats"), { recursive: true, mode: 0o700 });
  const {
    setup,
    choices,
    kind = ORCHESTRATOR.name,
  } = prepare({ ...options, cwd: options.cwd ?? join(home, "chats") }, false);
  asMisuse(() => setup.models.check({ choices }));
  return createSession({ home, cwd: options.cwd && setup.request.cwd }, { kind, choices }).id;
}

async function reopen(given: OpenOptions, { folder }: SessionSummary): Promise<Session> {
  const ledger = new Ledger(folder);
  try {
    const { state } = ledger;
    const configFile = given.configFile ?? state.choices.configFile;
    if (configFile && !given.configFile && !existsSync(configFile))
      throw misuse(`That session was started with --config ${configFile}, which is gone. Restore it, or give another.`);
    const { computer } = state.choices;
    const isComputerGone = computer && !existsSync(computer);
    if (isComputerGone) ledger.commit([{ type: "choices_changed", choices: { computer: null } }]);
    const options = { ...given, cwd: state.cwd, configFile };
    const { setup, choices, kind } = prepare(options, isConfined(state));
    if (kind && kind !== mainOf(state).kind)
      throw misuse(`That session is a chat with ${mainOf(state).kind}. Leave out -c to start one with ${kind}.`);
    asMisuse(() => setup.models.check({ model: state.model, choices: { ...state.choices, ...choices } }));

    const wired = wireWithWarnings(setup, ledger, choices);
    if (isComputerGone) wired.warnings.push(`${computer} is gone, so the chat is back in its own folder.`);
    const events: NewEvent[] = liveAgents(state).length > 0 ? [{ type: "session_recovered" }] : [];
    if (!isDeepStrictEqual({ ...state.choices, ...choices }, state.choices))
      events.push({ type: "choices_changed", choices });
    ledger.commit([...events, ...closeHostQuestions(state)]);
    // First, or half a merge would pass for the doing of a command that was running.
    await recoverBatch(ledger, wired.wiring.workspaces);
    await wired.wiring.workspaces.jobs.endOrphans();
    return await sessionOn(wired, options);
  } catch (error) {
    ledger.close(error);
    throw error;
  }
}

type Wired = Pick<SessionParts, "wiring" | "warnings">;

function wireWithWarnings(setup: SessionSetup, ledger: Ledger, choices: SessionOverrides): Wired {
  const wiring = wire(setup, ledger);
  return { wiring, warnings: warningsAtOpening(wiring, choices) };
}

function sessionOn(wired: Wired, options: OpenOptions, afterClosing?: () => void): Promise<Session> {
  const { ledger, setup } = wired.wiring;
  const { state } = ledger;
  let isHandedOver = false;
  const parts: SessionParts = {
    ...wired,
    afterClosing: () => isHandedOver || afterClosing?.(),
    rewire(computer) {
      const { setup: next } = prepare({ ...options, cwd: computer ?? state.ownFolder }, computer === null);
      next.models.check(state);
      return wireWithWarnings(next, ledger, {});
    },
    prepareHandOver() {
      if (!setup.isPortable)
        throw refusal("This session runs on parts that exist only in this process, so it cannot be detached.");
      isHandedOver = true;
      return async () => (await launchDaemon(setup.request, { id: state.sessionId, folder: ledger.folder }))();
    },
  };
  return Session.open(parts);
}

export function storedSession(options: OpenOptions): SessionSummary | undefined {
  const { resume } = options;
  if (resume === undefined) return undefined;
  const stored =
    resume === true ? latestSession(homeOf(options), workspaceOf(options)) : findSession(homeOf(options), resume);
  if (stored.problem) throw new FlotillaError("storage", stored.problem);
  return stored;
}

/** Of a session that no process has open, as the settings are now. */
export function overviewOfClosed(options: OpenOptions, state: FleetState): Overview {
  const { setup } = prepare({ ...options, cwd: state.cwd, configFile: state.choices.configFile }, isConfined(state));
  return overviewOf(setup, state, setup.models.ofSession(state).name);
}

/** For a worker, which opens a session for each run. */
export const setupFor = (options: OpenOptions): SessionSetup => prepare(options, false).setup;

function prepare(
  options: OpenOptions,
  isConfined: boolean,
): { setup: SessionSetup; choices: SessionOverrides; kind?: string } {
  const request = settingsRequestOf(options);
  const configuration = loadSettings(request);
  const ownTools = (options.tools ?? []).map(adoptTool);
  const toolNames = [...toolNamesWith(ownTools), ...configuration.servers.map(({ name }) => `mcp__${name}`)];
  const places = { ...request, userHome: userHomeOf(request.env), imports: configuration.settings.imports };
  const kinds = new KindRegistry(options.agents ?? [], new AgentFiles(places, toolNames), toolNames);
  const skills = new SkillRegistry(() => findSkills(places));
  const models = new ModelRegistry(configuration, options.model);
  const { configFile } = request;
  const isPortable = !(options.model || options.tools || options.agents || options.settings);
  return {
    setup: {
      request,
      configuration,
      kinds,
      skills,
      ownTools,
      toolNames,
      models,
      isConfined,
      isPortable,
      role: options.role,
    },
    kind: asMisuse(() => options.agent && kinds.get(options.agent).name),
    choices: { ...options.choices, ...(configFile && { configFile }), ...(models.own && { model: models.own.name }) },
  };
}
