// GitHub's REST API on loopback. It refuses what the real one refuses.

import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { gzipSync } from "node:zlib";
import { serveHttp } from "../../support/http.ts";

export const TOKEN = "test-token-0123456789";
const MEGABYTE = 1024 * 1024;

export type Item = string | Buffer | { link: string } | { submodule: string };
export type Files = Record<string, Item>;

export interface Repo {
  /** Those of the branch main. Without any, the repository has no commit. */
  files?: Files;
  /** By heads/name, tags/name or commit. */
  refs?: Record<string, Files>;
  description?: string;
  private?: boolean;
  movedTo?: string;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}

export interface MockOptions {
  /** Where a recursive tree is truncated. */
  mostEntries?: number;
  prefix?: string;
  /** Comes before the API, which answers if this gives nothing. */
  intercept?(request: IncomingMessage, response: ServerResponse): Reply | undefined | Promise<Reply | undefined>;
}

export const failure = (status: number, message: string, headers = {}): Reply => ({
  status,
  headers,
  body: { message },
});
const NOT_FOUND = failure(404, "Not Found");
const isBlob = (item: Item | undefined) => typeof item === "string" || Buffer.isBuffer(item);

export async function serve(answer: (request: IncomingMessage, response: ServerResponse) => Reply | Promise<Reply>) {
  const requests: IncomingMessage[] = [];
  const { url, close } = await serveHttp(async (request, response) => {
    requests.push(request);
    const { status = 200, headers, body = {} } = await answer(request, response);
    const bytes = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
    const zips = request.headers["accept-encoding"]?.includes("gzip") && bytes.length > 1000;
    response.writeHead(status, { ...headers, ...(zips && { "content-encoding": "gzip" }) });
    response.end(zips ? gzipSync(bytes, { level: 1 }) : bytes);
  });
  return { url, requests, close };
}

export async function mockGitHub(
  repos: Record<string, Repo>,
  { mostEntries = 100_000, prefix = "", intercept }: MockOptions,
) {
  const names = Object.keys(repos);
  const subtrees = new Map<string, Files>();

  function tree(files: Files, recursive: boolean): Reply {
    const entries = new Map<string, object>();
    for (const [path, item] of Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1))) {
      for (const { index } of path.matchAll(/\//g)) {
        const folder = path.slice(0, index);
        if (entries.has(folder)) continue;
        const sha = createHash("sha1").update(`${subtrees.size}`).digest("hex");
        subtrees.set(sha, under(files, folder));
        entries.set(folder, { path: folder, type: "tree", mode: "040000", sha });
      }
      const kind = isBlob(item)
        ? { type: "blob", mode: "100644", size: Buffer.byteLength(item) }
        : { type: "link" in item ? "blob" : "commit", mode: "link" in item ? "120000" : "160000" };
      entries.set(path, { path, sha: "b".repeat(40), ...kind });
    }
    const all = [...entries].flatMap(([path, entry]) => (recursive || !path.includes("/") ? entry : []));
    return { body: { tree: all.slice(0, mostEntries), truncated: all.length > mostEntries } };
  }

  function answer({ url = "", headers, method }: IncomingMessage): Reply {
    if (!headers["user-agent"]) return failure(403, "Please make sure your request has a User-Agent header");
    if (headers.authorization && headers.authorization !== `Bearer ${TOKEN}`) return failure(401, "Bad credentials");
    const { pathname, search, searchParams } = new URL(url, "http://mock");
    const route = new RegExp(`^${prefix}/(?:repos/([^/]+/[^/]+)|repositories/(\\d+))(.*)$`).exec(pathname);
    if (method !== "GET" || !route || /\/$|\/\//.test(pathname)) return NOT_FOUND;
    const [, asked, id, rest = ""] = route;
    const name = id ? names[Number(id)] : names.find((each) => each.toLowerCase() === asked?.toLowerCase());
    const repo = repos[name ?? ""];
    if (!repo || (repo.private && !headers.authorization)) return NOT_FOUND;
    if (repo.movedTo) {
      const location = `http://${headers.host}${prefix}/repositories/${names.indexOf(repo.movedTo)}${rest}${search}`;
      return failure(301, "Moved Permanently", { location });
    }
    if (!rest) return { body: { full_name: name, default_branch: "main", description: repo.description ?? null } };

    const [, endpoint, encoded = ""] = /^\/(contents|git\/trees|git\/matching-refs)\/(.+)$/.exec(rest) ?? [];
    const argument = decodeURIComponent(encoded);
    if (!endpoint) return NOT_FOUND;
    if (!repo.files) {
      return endpoint === "contents"
        ? failure(404, "This repository is empty.")
        : failure(409, "Git Repository is empty.");
    }
    const refs: Record<string, Files> = { "heads/main": repo.files, HEAD: repo.files, ...repo.refs };
    const at = (ref: string) => refs[ref] ?? refs[`heads/${ref}`] ?? refs[`tags/${ref}`];
    if (endpoint === "git/matching-refs") {
      return { body: Object.keys(refs).flatMap((ref) => (ref.startsWith(argument) ? { ref: `refs/${ref}` } : [])) };
    }
    if (endpoint === "git/trees") {
      const files = at(argument) ?? subtrees.get(argument);
      return files ? tree(files, searchParams.has("recursive")) : NOT_FOUND;
    }
    const ref = searchParams.get("ref") ?? "main";
    const files = at(ref);
    return files ? contents(files, argument, headers.accept ?? "") : failure(404, `No commit found for the ref ${ref}`);
  }

  const server = await serve(async (request, response) => (await intercept?.(request, response)) ?? answer(request));
  return { ...server, url: server.url + prefix };
}

const under = (files: Files, folder: string): Files =>
  Object.fromEntries(
    Object.entries(files).flatMap(([path, item]) =>
      path.startsWith(`${folder}/`) ? [[path.slice(folder.length + 1), item]] : [],
    ),
  );

function contents(files: Files, path: string, accept: string): Reply {
  const item = files[path];
  if (item === undefined) {
    const names = new Set(Object.keys(under(files, path)).map((inner) => inner.split("/")[0]));
    const entries = [...names].map((name) => ({ name }));
    if (entries.length === 0) return NOT_FOUND;
    return { body: accept.includes(".object") ? { type: "dir", size: 0, entries } : entries };
  }
  if (!isBlob(item)) {
    if ("submodule" in item) return { body: { type: "submodule", sha: "c0ffee", submodule_git_url: item.submodule } };
    return isBlob(files[item.link])
      ? contents(files, item.link, accept)
      : { body: { type: "symlink", target: item.link } };
  }
  const bytes = Buffer.from(item);
  if (accept.includes(".raw")) return { body: bytes };
  const file = { type: "file", path, size: bytes.length };
  if (bytes.length <= MEGABYTE) {
    return { body: { ...file, encoding: "base64", content: bytes.toString("base64").replace(/.{60}/g, "$&\n") } };
  }
  if (accept.includes(".object")) return { body: { ...file, encoding: "none", content: "" } };
  return failure(403, "This API returns blobs up to 1 MB in size.");
}
