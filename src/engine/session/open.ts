// Opens a new session or a stored one. Whatever can be refused is refused before anything is written.
import { asMisuse, type Choices, type Fact, FlotillaError, liveAgents, mainOf, misuse } from "../../protocol/index.ts";
import { findSession, latestSession } from "../journal/index.ts";
import { loadSettings, ORCHESTRATOR } from "../settings/index.ts";
import { adoptTool } from "../tools/index.ts";
import { createSession } from "./create.ts";
import { SessionLedger } from "./ledger.ts";
import { ModelBook } from "./model-book.ts";
import { homeOf, type OpenOptions, settingsRequestOf, workspaceOf } from "./options.ts";
import { Rig, type Setup } from "./rig.ts";
import { definitionIn, definitionsWith } from "./roster.ts";
import { Session } from "./session.ts";
import { warningsAtOpening } from "./warnings.ts";

export async function openSession(options: OpenOptions): Promise<Session> {
  const stored = asMisuse(() => storedSession(options));
  const setup = await prepare({ ...options, cwd: stored?.cwd ?? options.cwd });
  const { models, definitions, request } = setup;
  const choices: Choices = { ...options.choices, ...(models.own && { model: models.own.name }) };
  const kind = asMisuse(() => (options.agent ? definitionIn(definitions, options.agent).name : undefined));
  if (!stored) asMisuse(() => models.check(choices));

  const folder = stored?.folder ?? createSession(request, { kind: kind ?? ORCHESTRATOR.name }).folder;
  const ledger = new SessionLedger(folder);
  try {
    const { state } = ledger;
    if (kind && kind !== mainOf(state).kind)
      throw misuse(`That session is a chat with ${mainOf(state).kind}. Leave out -c to start one with ${kind}.`);
    asMisuse(() => models.check({ ...state.choices, ...choices }));
    const rig = new Rig(setup, ledger, folder);
    const warnings = warningsAtOpening(rig, choices);
    const facts: Fact[] = liveAgents(state).length > 0 ? [{ type: "session_recovered" }] : [];
    if (Object.keys(choices).length > 0) facts.push({ type: "choices_changed", choices });
    ledger.commit(facts);
    await rig.jobs.endOrphans();
    return new Session(rig, warnings);
  } catch (error) {
    ledger.close(error);
    throw error;
  }
}

function storedSession(options: OpenOptions): { folder: string; cwd: string } | undefined {
  const { resume } = options;
  if (resume === undefined) return undefined;
  const stored =
    resume === true ? latestSession(homeOf(options), workspaceOf(options)) : findSession(homeOf(options), resume);
  if (stored.problem) throw new FlotillaError("storage", stored.problem);
  return stored;
}

async function prepare(options: OpenOptions): Promise<Setup> {
  const request = settingsRequestOf(options);
  const configuration = loadSettings(request);
  const definitions = definitionsWith(options.agents ?? []);
  const ownTools = (options.tools ?? []).map(adoptTool);
  return { request, configuration, definitions, ownTools, models: await ModelBook.open(configuration, options.model) };
}
