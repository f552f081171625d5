// The OS sandbox, as the settings and the environment make it.
import { Sandbox } from "../sandbox/index.ts";
import { type Configuration, filesWithKeys, type SettingsRequest } from "../settings/index.ts";

export const SANDBOX_TERMS = "commands run unasked, with no network and writing only to the workspace";

export const sandboxOf = (request: SettingsRequest, { settings }: Configuration): Sandbox =>
  new Sandbox({
    isOn: settings.permissions.sandbox,
    workspace: request.cwd,
    path: request.env.PATH,
    keyFiles: () => (request.configFile ? filesWithKeys(request) : []),
  });
