// What the web server and the app say to each other, besides the protocol's commands and updates. No Node imports.
import type { ErrorCode } from "../../protocol/index.ts";

export type ApiErrorCode =
  | ErrorCode
  | "no-model"
  | "unauthorized"
  | "forbidden"
  | "not-found"
  | "too-large"
  /** The key, model or server failed its trial. `saveUnchecked` saves it all the same. */
  | "key-failed"
  | "internal";

/** The body of every 4xx and 5xx. */
export interface ApiError {
  error: { code: ApiErrorCode; message: string };
}

/** POST /api/sessions */
export interface CreatedSession {
  id: string;
}

/** DELETE /api/sessions/:id */
export interface DeletedSession {
  /** What to tell the user. */
  text: string;
}

/** GET /api/sessions/:id/documents lists them, newest first. */
export interface DocumentListing {
  /** Its path in the chat's own folder. */
  name: string;
  bytes: number;
  modifiedAt: number;
}

/** GET /api/folders?path= */
export interface FolderListing {
  path: string;
  /** Null at the root. */
  parent: string | null;
  /** Names, not paths. Hidden ones are left out. */
  folders: string[];
}

/** GET /api/trust?folder=, and the answer to POST /api/trust. Empty when nothing needs trust. */
export interface TrustListing {
  settings: string[];
}

/** POST /api/trust */
export interface TrustRequest extends TrustListing {
  folder: string;
}

/** GET /api/agents, and the answer to PUT and DELETE /api/agents/:name. The body of a PUT is a draft. */
export type { AgentCatalog, AgentDraft, AgentListing } from "../../protocol/index.ts";

/** GET /api/setup, and the answer to every request under it that changes the settings. */
export interface SetupStatus {
  /** The one that a new chat would use. */
  model: string | null;
  /** Those that take a key. `site` is where to get one. */
  providers: { name: string; label: string; site: string; hasKey: boolean }[];
  /** Where local servers would be looked for. */
  servers: { name: string; label: string; url: string }[];
  /** The servers in the user's settings. DELETE /api/setup/servers/:name removes one. */
  saved: SavedServer[];
  /** After saving: what the user should know about the choice. */
  advice?: string;
}

export interface SavedServer {
  name: string;
  label: string;
  url: string;
  hasKey: boolean;
}

/** PUT /api/setup/servers/:name */
export interface ServerEdit {
  url: string;
  /** Without one, the saved key stays only if the URL does. Null removes it. */
  key?: string | null;
  saveUnchecked?: boolean;
}

/** POST /api/setup/key */
export interface KeyRequest {
  provider: string;
  /** Without one, the key that the provider has already is used. */
  key?: string;
  saveUnchecked?: boolean;
}

/** POST /api/setup/servers. With no `url`, it looks at the usual places. `key` goes only with a `url`. */
export interface ServersRequest {
  url?: string;
  key?: string;
  /** Tells apart saved servers that have the same `url`. */
  name?: string;
}

export interface ServerListing {
  name: string;
  label: string;
  url: string;
  models: { id: string; contextWindow?: number }[];
  /** Why its models could not be listed. */
  problem?: string;
  needsKey?: boolean;
  /** It needs a key other than the one that it was sent. */
  isKeyRefused?: boolean;
}

/** The answer to POST /api/setup/servers. */
export interface ServersFound {
  servers: ServerListing[];
}

/** POST /api/setup/model, with a listed server's `url` and one of its models' `id`. */
export interface ModelRequest extends ServersRequest {
  url: string;
  model: string;
  saveUnchecked?: boolean;
}

const SIGNATURES = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "image/gif": /^GIF8[79]a/,
};

export const IMAGE_TYPES: string[] = Object.keys(SIGNATURES);
export const SIGNATURE_BYTES = 12;

/** The server and the app both go by the first bytes, since a name or a declared type may be wrong. */
export function imageTypeOf(bytes: Uint8Array): string | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, SIGNATURE_BYTES));
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}
