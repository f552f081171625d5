// What the bundle changes in its dependencies, mostly so that a start has less to compile.
import { readFileSync } from "node:fs";

/** No first request needs these, and their callers cannot await an import. Each is built apart, as CommonJS. */
export const DEFERRED = ["unbash", "diff", "tinyglobby"];

export const deferring = {
  name: "deferring",
  setup(plugin) {
    plugin.onResolve({ filter: new RegExp(`^(${DEFERRED.join("|")})$`) }, ({ path }) => ({ path, namespace: "later" }));
    plugin.onLoad({ filter: /./, namespace: "later" }, async ({ path }) => ({
      contents: `let loaded;
        for (const name of ${JSON.stringify(Object.keys(await import(path)))})
          Object.defineProperty(exports, name, { get: () => (loaded ??= require("#deferred/${path}"))[name] });`,
    }));
  },
};

const rewriting = (name, filter, from, to) => ({
  name,
  setup: (plugin) =>
    plugin.onLoad({ filter }, ({ path }) => ({ contents: readFileSync(path, "utf8").replace(from, to) })),
});

// The first form keeps all of zod, its translations included. The second keeps what is used.
export const usedZod = rewriting(
  "used-zod",
  /node_modules\/@ai-sdk\/.*\.mjs$/,
  /import \{ (?:z as )?(z\d*) \}/g,
  "import * as $1",
);

// grammY's fetch knows an AbortSignal by its class's name, which bundling takes from the polyfill.
export const nativeAbort = rewriting(
  "native-abort",
  /node_modules\/abort-controller\//,
  /.+/s,
  "exports.AbortController = AbortController;",
);
