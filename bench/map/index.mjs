// One task over a long list: against the other contenders, as the list grows, and on the screens meanwhile.
import { growth, long } from "./growth.mjs";
import { peers } from "./peers.mjs";
import { terminal, web } from "./screens.mjs";

export const MAP = new Map(Object.entries({ peers, growth, long, terminal, web }));
