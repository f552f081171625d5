import type { AgentStore, Hub } from "../../../protocol/index.ts";
import type { KeyRequest, ModelRequest, ServerEdit, ServersFound, ServersRequest, SetupStatus } from "../api.ts";

export interface ModelChooser {
  status: () => SetupStatus;
  useKey: (request: KeyRequest, signal: AbortSignal) => Promise<SetupStatus>;
  findServers: (request: ServersRequest, signal: AbortSignal) => Promise<ServersFound>;
  useServer: (request: ModelRequest, signal: AbortSignal) => Promise<SetupStatus>;
  editServer: (name: string, edit: ServerEdit, signal: AbortSignal) => Promise<SetupStatus>;
  removeServer: (name: string) => SetupStatus;
}

/** All that the server needs of the engine. */
export interface Backend {
  hub: Hub;
  agents: AgentStore;
  models: ModelChooser;
  /** A folder's settings that wait for trust, if any do. */
  untrusted(folder: string): { settings: string[]; trust(): void } | undefined;
  /** Flotilla's own folder. */
  home: string;
  /** Tells whoever started the server. */
  warn(text: string): void;
}
