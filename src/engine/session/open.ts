// Opens a new session or a stored one. Whatever can be refused is refused before anything is written.

import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { asMisuse, type Choices, type Fact, FlotillaError, liveAgents, mainOf, misuse } from "../../protocol/index.ts";
import { discardIfBlank, findSession, latestSession, type SessionSummary } from "../journal/index.ts";
import { AgentFiles, loadSettings, ORCHESTRATOR } from "../settings/index.ts";
import { adoptTool, toolNamesWith } from "../tools/index.ts";
import { createSession } from "./create.ts";
import { Kinds } from "./kinds.ts";
import { SessionLedger } from "./ledger.ts";
import { ModelBook } from "./model-book.ts";
import { homeOf, type OpenOptions, settingsRequestOf, userHomeOf, workspaceOf } from "./options.ts";
import { Rig, type Setup } from "./rig.ts";
import { Session } from "./session.ts";
import { warningsAtOpening } from "./warnings.ts";

export async function openSession(options: OpenOptions): Promise<Session> {
  const stored = asMisuse(() => storedSession(options));
  return stored ? reopen(options, stored) : openNew(options);
}

async function openNew(options: OpenOptions): Promise<Session> {
  const { setup, choices, kind = ORCHESTRATOR.name } = await prepare(options);
  asMisuse(() => setup.models.check(choices));
  const { folder } = createSession(setup.request, { kind, choices });
  const ledger = new SessionLedger(folder);
  try {
    const rig = new Rig(setup, ledger, folder);
    return new Session(rig, warningsAtOpening(rig, choices), () => options.discardIfUnused && discardIfBlank(folder));
  } catch (error) {
    ledger.close(error);
    discardIfBlank(folder);
    throw error;
  }
}

async function reopen(options: OpenOptions, { folder, cwd }: SessionSummary): Promise<Session> {
  const ledger = new SessionLedger(folder);
  try {
    const { state } = ledger;
    const configFile = options.configFile ?? state.choices.configFile;
    if (configFile && !options.configFile && !existsSync(configFile))
      throw misuse(`That session was started with --config ${configFile}, which is gone. Restore it, or give another.`);
    const { setup, choices, kind } = await prepare({ ...options, cwd, configFile });
    if (kind && kind !== mainOf(state).kind)
      throw misuse(`That session is a chat with ${mainOf(state).kind}. Leave out -c to start one with ${kind}.`);
    asMisuse(() => setup.models.check({ ...state.choices, ...choices }));

    const rig = new Rig(setup, ledger, folder);
    const warnings = warningsAtOpening(rig, choices);
    const facts: Fact[] = liveAgents(state).length > 0 ? [{ type: "session_recovered" }] : [];
    if (!isDeepStrictEqual({ ...state.choices, ...choices }, state.choices))
      facts.push({ type: "choices_changed", choices });
    ledger.commit(facts);
    await rig.jobs.endOrphans();
    return new Session(rig, warnings);
  } catch (error) {
    ledger.close(error);
    throw error;
  }
}

function storedSession(options: OpenOptions): SessionSummary | undefined {
  const { resume } = options;
  if (resume === undefined) return undefined;
  const stored =
    resume === true ? latestSession(homeOf(options), workspaceOf(options)) : findSession(homeOf(options), resume);
  if (stored.problem) throw new FlotillaError("storage", stored.problem);
  return stored;
}

async function prepare(options: OpenOptions): Promise<{ setup: Setup; choices: Choices; kind?: string }> {
  const request = settingsRequestOf(options);
  const configuration = loadSettings(request);
  const ownTools = (options.tools ?? []).map(adoptTool);
  const toolNames = toolNamesWith(ownTools);
  const files = new AgentFiles({ ...request, userHome: userHomeOf(request.env) }, toolNames);
  const kinds = new Kinds(options.agents ?? [], files, toolNames);
  const models = await ModelBook.open(configuration, options.model);
  const { configFile } = request;
  return {
    setup: { request, configuration, kinds, ownTools, toolNames, models },
    kind: asMisuse(() => options.agent && kinds.get(options.agent).name),
    choices: { ...options.choices, ...(configFile && { configFile }), ...(models.own && { model: models.own.name }) },
  };
}
