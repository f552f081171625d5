// Reads what a model calls a repository, a ref and a path.

import { refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { attempt } from "../../util/index.ts";

export interface RepoPath {
  /** As owner/name. */
  repo: string;
  ref?: string;
  /** From the root, which is "". */
  path: string;
}

export interface Address extends RepoPath {
  /** The path begins with a ref. A ref may hold slashes, so only GitHub knows where it ends. */
  startsWithRef?: boolean;
}

const PUBLIC_HOSTS = ["github.com", "raw.githubusercontent.com"];
const LINK = /^(?:[a-z+]+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?\/|(?:[^/@]+@)?([^/:@]+\.[^/:@]+)(?::\d+\/|[:/]))([^?#]*)/i;
/** An `@` that begins a name, as in `packages/@scope`, is part of the path. */
const SHORT = /^([^/]+\/[^/@?#]+)(?:\/(.*?))??(?:(?<!\/)(?:@|#(?!readme$|L\d))([^@]+)|[?#].*)?$/s;
const VIEWS = /^(tree|blob|blame|raw|edit|commits?)$/;
const FORMS = "Give repo as owner/name, owner/name/folder or a GitHub URL.";

/** `server` is the host of the configured API. */
export function parseAddress(text: string, server: string): Address {
  const given = text.trim().replace(/^<(.*)>$/, "$1");
  const link = LINK.exec(given);
  if (!link) {
    const [, repo = "", path = "", ref] = SHORT.exec(given.replace(/^\/+/, "")) ?? [];
    return { repo: repoName(repo), ref: checkedRef(ref), path: cleanPath(path) };
  }
  const host = (link[1] ?? link[2] ?? "").toLowerCase();
  if (![...PUBLIC_HOSTS, siteOf(server)].includes(siteOf(host)) && host !== `raw.${siteOf(server)}`) {
    throw refusal(`${oneLine(host, 80)} is not GitHub, nor the server in the setting github.baseUrl. ${FORMS}`);
  }
  const route = (link[3] ?? "").replace(host.startsWith("api.") ? /^repos\// : /^api\/v3\/repos\//, "");
  const [owner, name, ...rest] = route.split("/").filter(Boolean).map(decoded);
  const repo = repoName(`${owner}/${name ?? ""}`);
  const path = cleanPath(refAndPathIn(rest, host).join("/")).replace(/^refs\/(heads|tags)\//, "");
  return { repo, path, ref: checkedRef(/\.git#(.+)$/.exec(given)?.[1]), startsWithRef: path !== "" };
}

const siteOf = (host: string): string => host.replace(/^(www|api|ssh)\./, "");

function refAndPathIn(route: string[], host: string): string[] {
  const [view = "", ...rest] = route;
  if (host.startsWith("raw.")) return route;
  if (view === "releases" && rest[0] === "tag") return rest.slice(1);
  return VIEWS.test(view) ? rest : [];
}

/** A % that begins no escape is part of the name. */
const decoded = (segment: string): string => attempt(() => decodeURIComponent(segment)) ?? segment;

function repoName(text: string): string {
  const repo = text.replace(/\.git$/i, "");
  if (!/^[\w-]+\/(?!\.\.?$)[\w.-]+$/.test(repo)) throw refusal(`That names no repository. ${FORMS}`);
  return repo;
}

export function cleanPath(text: string): string {
  const segments = text.split("/").filter((segment) => segment !== "" && segment !== ".");
  if (segments.includes("..") || /[\0\p{Cs}]/u.test(text)) {
    throw refusal("That is not a path in a repository. Give it from the root and without .., as in src/index.ts.");
  }
  return segments.join("/");
}

export function checkedRef(text: string | undefined): string | undefined {
  const ref = text?.trim().replace(/^refs\/(heads|tags)\//, "");
  if (ref && /^\.|\.\.|[\s:?*[\\\p{Cc}\p{Cs}]/u.test(ref)) {
    throw refusal(`"${oneLine(ref, 80)}" cannot be a branch, tag or commit. Leave ref out for the default branch.`);
  }
  return ref || undefined;
}

export const encodePath = (path: string): string => path.split("/").map(encodeURIComponent).join("/");

export const nameOf = ({ repo, path, ref }: RepoPath): string => `${repo}${path && `/${path}`}${ref ? `@${ref}` : ""}`;
