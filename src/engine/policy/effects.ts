// What a tool call will do, as its tool declares it. Permissions, ordering and recovery read nothing else.
import { isIn, type ResolvedPath } from "../../util/index.ts";
import { isReadOnlyCommand } from "./programs.ts";

export interface Effects {
  reads?: ResolvedPath[];
  writes?: ResolvedPath[];
  command?: string;
  /** The command is not to be tried in the sandbox. */
  unsandboxed?: boolean;
  /** The web host that it fetches from. */
  host?: string;
  /** The MCP server that it calls. */
  server?: string;
  /** It runs code whose effects Flotilla cannot know. */
  opaque?: "reads" | "writes";
  /** It acts on the fleet, and either `returns` at once or `waits` for other agents. */
  fleet?: "returns" | "waits";
  /** It starts an agent, which will write to `scope`. */
  delegates?: { kind: string; scope: ResolvedPath[] };
  /** Running it again after a crash does no harm. */
  repeatable: boolean;
}

const nested = (a: ResolvedPath, b: ResolvedPath): boolean => isIn(a.real, b.real) || isIn(b.real, a.real);

const changesAnything = ({ command, opaque }: Effects): boolean =>
  opaque === "writes" || (command !== undefined && !isReadOnlyCommand(command));
const seesEverything = ({ command, opaque }: Effects): boolean => command !== undefined || opaque !== undefined;

function disturbs(writer: Effects, other: Effects): boolean {
  const paths = [...(other.reads ?? []), ...(other.writes ?? [])];
  if (changesAnything(writer)) return paths.length > 0 || seesEverything(other);
  return (writer.writes ?? []).some(
    (written) => seesEverything(other) || paths.some((place) => nested(place, written)),
  );
}

/** Whether a call must wait for an earlier one of the same reply. All others run in parallel. */
export function mustFollow(later: Effects, earlier: Effects): boolean {
  if (later.fleet) return earlier.fleet === "returns" || Boolean(earlier.writes?.length) || changesAnything(earlier);
  return disturbs(earlier, later) || disturbs(later, earlier);
}
