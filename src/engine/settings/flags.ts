// Reads what the user chooses for one session, by flag or by command.
import { CHAT_MODES, DELEGATION_MODES, PERMISSION_MODES, type SessionOverrides } from "../../protocol/index.ts";
import { keywordIn } from "../../util/index.ts";
import { keyword, modelName, orKeyword, readField, tokenBudget, usdBudget, wholeNumber } from "./fields.ts";

export type Flags = Partial<Record<"model" | "mode" | "permissions" | "budgetTokens" | "budgetUsd", string>>;

/** Each reader takes the text and what to call it in an error. */
type Reader = (text: string, where: string) => SessionOverrides;

export const readOverride: Record<keyof Flags | "maxConcurrent", Reader> = {
  model: (text, where) => ({ model: readField(modelName, text, where) }),
  mode(text, where) {
    const mode = readField(keyword([...CHAT_MODES, "off", ...DELEGATION_MODES]), text, where);
    const delegation = keywordIn(DELEGATION_MODES, mode);
    return delegation ? { delegation } : { mode: keywordIn(CHAT_MODES, mode) ?? null };
  },
  permissions: (text, where) => ({ permissions: readField(keyword(PERMISSION_MODES), text, where) }),
  budgetTokens: (text, where) => ({ budgetTokens: readField(orKeyword(tokenBudget, "off", null), text, where) }),
  budgetUsd: (text, where) => ({ budgetUsd: readField(orKeyword(usdBudget, "off", null), text, where) }),
  maxConcurrent: (text, where) => ({ maxConcurrent: readField(orKeyword(wholeNumber(1), "auto", null), text, where) }),
};

export function readFlags(flags: Flags): SessionOverrides {
  const choices: SessionOverrides = {};
  for (const name of ["model", "mode", "permissions", "budgetTokens", "budgetUsd"] as const) {
    const text = flags[name];
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    if (text !== undefined) Object.assign(choices, readOverride[name](text, flag));
  }
  return choices;
}
