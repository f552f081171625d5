import type { Hub } from "../../../protocol/index.ts";

/** All that the server needs of the engine. */
export interface Backend {
  hub: Hub;
  /** Flotilla's own folder. */
  home: string;
  /** Tells whoever started the server. */
  warn(text: string): void;
}
