// What the bundle changes in its dependencies, mostly so that a start has less to compile.
import { readFileSync } from "node:fs";

/** No first request needs these, and their callers cannot await an import. Each is built apart, as CommonJS. */
export const DEFERRED = ["unbash", "diff", "tinyglobby"];

export const deferring = {
  name: "deferring",
  setup(plugin) {
    const unused = new Set(DEFERRED);
    plugin.onResolve({ filter: new RegExp(`^(${DEFERRED.join("|")})$`) }, ({ path }) => {
      unused.delete(path);
      return { path, namespace: "later" };
    });
    plugin.onEnd(({ errors }) => {
      if (errors.length > 0) return;
      const advice = "Import it by exactly that name, or remove it from DEFERRED in scripts/bundle-plugins.mjs.";
      return { errors: [...unused].map((name) => ({ text: `Nothing imports "${name}". ${advice}` })) };
    });
    plugin.onLoad({ filter: /./, namespace: "later" }, async ({ path }) => ({
      contents: `let loaded;
        for (const name of ${JSON.stringify(Object.keys(await import(path)))})
          Object.defineProperty(exports, name, { get: () => (loaded ??= require("#deferred/${path}"))[name] });`,
    }));
  },
};

/** Fails the build if the rewrite stops applying, as it may after an update. `advice` says what to do then. */
const rewriting = ({ name, filter, from, to, advice, leftover }) => ({
  name,
  setup(plugin) {
    const failure = (cause) => ({ errors: [{ text: `${cause}. ${advice}, in scripts/bundle-plugins.mjs.` }] });
    let [loaded, rewritten] = [0, 0];
    plugin.onLoad({ filter }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const contents = source.replace(from, to);
      loaded++;
      if (contents !== source) rewritten++;
      const missed = leftover?.exec(contents);
      return missed ? failure(`${from} does not match "${missed[0]}" in ${path}`) : { contents };
    });
    plugin.onEnd(({ errors }) => {
      if (errors.length > 0 || rewritten > 0) return;
      return failure(loaded === 0 ? `No bundled file matches ${filter}` : `No file of ${filter} contains ${from}`);
    });
  },
});

// A named import of z keeps all of zod, its translations included. A namespace import keeps what is used.
export const usedZod = rewriting({
  name: "used-zod",
  filter: /node_modules[\\/]@ai-sdk[\\/].*\.mjs$/,
  from: /import \{ (?:z as )?(z\d*) \}/g,
  to: "import * as $1",
  leftover: /import\s*\{[^}]*\bz\b[^}]*\}\s*from\s*["']zod[^"']*["']/,
  advice: "See how the @ai-sdk packages import zod now. Update usedZod, or remove it if they use a namespace import",
});

// grammY's fetch recognizes an AbortSignal by its class's name, which bundling changes in the polyfill.
export const nativeAbort = rewriting({
  name: "native-abort",
  filter: /node_modules[\\/]abort-controller[\\/]/,
  from: /.+/s,
  to: "exports.AbortController = AbortController;",
  advice: "See whether grammY still uses a polyfill for AbortController. Update nativeAbort, or remove it if not",
});
