// The editor's selectors. Each is named after the slash command that sets it.
import type { SessionConfigOption, SessionModeState, SessionUpdate } from "@agentclientprotocol/sdk";
import { CODE_MODES, PERMISSION_MODES, type PermissionMode, SLASH_COMMANDS, type View } from "../../protocol/index.ts";
import { capitalized } from "../../text/index.ts";

export interface KnownModel {
  name: string;
  contextWindow: number;
}

export interface Selectors {
  /** For an editor that does not know `configOptions`. */
  modes: SessionModeState;
  configOptions: SessionConfigOption[];
}

const PERMISSIONS: Record<PermissionMode, string> = {
  ask: "Ask before each edit and command",
  auto: "Edit in the workspace and run commands in the sandbox, and ask for the rest",
  all: "Allow all that no rule holds back",
};

export function selectorsOf({ state, overview }: View, models: readonly KnownModel[]): Selectors {
  const { permissions = "auto", model = "" } = overview ?? {};
  const modes = PERMISSION_MODES.map((id) => ({ id, name: capitalized(id), description: PERMISSIONS[id] }));
  const modelNames = [...new Set([model, ...models.map(({ name }) => name)])].sort();
  return {
    modes: { currentModeId: permissions, availableModes: modes },
    configOptions: [
      {
        id: "permissions",
        name: "Permissions",
        category: "mode",
        type: "select",
        currentValue: permissions,
        options: modes.map(({ id, ...rest }) => ({ value: id, ...rest })),
      },
      {
        id: "code",
        name: "Programming mode",
        type: "select",
        currentValue: state.choices.code ?? "off",
        options: CODE_MODES.map((value) => ({
          value,
          name: value === "off" ? "No plan" : capitalized(value),
          description: SLASH_COMMANDS.find(({ name }) => name === `code ${value}`)?.does,
        })),
      },
      {
        id: "model",
        name: "Model",
        category: "model",
        type: "select",
        currentValue: model,
        options: modelNames.map((value) => ({ value, name: value })),
      },
    ],
  };
}

export const offers = ({ configOptions }: Selectors, id: string, value: unknown): boolean =>
  configOptions.some(
    (option) =>
      option.id === id &&
      option.type === "select" &&
      option.options.some((each) => "value" in each && each.value === value),
  );

export function usageOf({ state, overview }: View, models: readonly KnownModel[]): SessionUpdate | undefined {
  const size = models.find(({ name }) => name === overview?.model)?.contextWindow;
  if (!overview || !size) return undefined;
  const cost = state.spentUsd > 0 ? { amount: state.spentUsd, currency: "USD" } : undefined;
  return { sessionUpdate: "usage_update", used: Math.round((overview.contextUsed ?? 0) * size), size, cost };
}
