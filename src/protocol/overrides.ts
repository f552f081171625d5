export const CHAT_MODES = ["standard", "fast", "max"] as const;
export type ChatMode = (typeof CHAT_MODES)[number];

export const PERMISSION_MODES = ["ask", "auto", "all"] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

export const DELEGATION_MODES = ["auto", "manual"] as const;
export type DelegationMode = (typeof DELEGATION_MODES)[number];

export const CODE_MODES = ["off", "plan", "execute"] as const;
export type CodeMode = (typeof CODE_MODES)[number];

export const SIZES = ["large", "medium", "small"] as const;
export type Size = (typeof SIZES)[number];

export const EFFORTS = ["low", "medium", "high"] as const;
export type Effort = (typeof EFFORTS)[number];

export const RESEARCH_DEPTHS = ["shallow", "deep"] as const;
export type ResearchDepth = (typeof RESEARCH_DEPTHS)[number];

/** What was chosen for one session, by flag, command or tool. It overrides the settings and is kept with the session. */
export interface SessionOverrides {
  /** The absolute path given to `--config`, whose rules and budget must hold when the session is reopened. */
  configFile?: string;
  /** The folder of this machine that a private session works in. */
  computer?: string | null;
  model?: string;
  mode?: ChatMode | null;
  effort?: Effort | null;
  delegation?: DelegationMode;
  permissions?: PermissionMode;
  code?: CodeMode;
  teams?: boolean;
  budgetTokens?: number | null;
  budgetUsd?: number | null;
  /** Set by the user. */
  maxConcurrent?: number | null;
  /** Set by an agent. */
  agentConcurrency?: number | null;
}
