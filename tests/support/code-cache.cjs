// Loaded into a child on Node 20, with --expose-internals: gives ES modules the compile cache that later versions have.
const { existsSync, readFileSync, renameSync, statSync, writeFileSync } = require("node:fs");
const { basename, dirname, isAbsolute, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { cachedDataVersionTag, setFlagsFromString } = require("node:v8");
const { getOrInitializeCascadedLoader } = require("internal/modules/esm/loader");
const esm = require("internal/modules/esm/utils");

// This module warns that it is only for tests, and tests read the child's stderr.
const { emitWarning } = process;
process.emitWarning = () => {};
const binding = require("internal/test/binding").internalBinding("module_wrap");
process.emitWarning = emitWarning;

const DIST = `${pathToFileURL(join(__dirname, "../../dist"))}/`;
const FOLDER = dirname(require("internal/options").getOptionValue("--snapshot-blob"));
const { compileSourceTextModule } = esm;

function bytecodeOf(url, source) {
  const path = join(FOLDER, [basename(url), statSync(new URL(url)).mtimeMs, cachedDataVersionTag()].join("-"));
  if (!existsSync(path)) {
    // A module cannot be saved once it has run, so all of its functions are compiled now.
    setFlagsFromString("--no-lazy");
    const compiled = new binding.ModuleWrap(url, undefined, source, 0, 0);
    setFlagsFromString("--lazy");
    writeFileSync(`${path}.${process.pid}`, compiled.createCachedData());
    renameSync(`${path}.${process.pid}`, path);
  }
  return readFileSync(path);
}

esm.compileSourceTextModule = (url, source, loader) => {
  if (!url.startsWith(DIST)) return compileSourceTextModule(url, source, loader);
  const cached = new binding.ModuleWrap(url, undefined, source, 0, 0, bytecodeOf(url, source));
  esm.registerModule(cached, { initializeImportMeta: (meta) => loader.importMetaInitialize(meta, { url }) });
  return cached;
};

// Cached code loses the mark by which Node finds the loader for its `import()`.
binding.setImportModuleDynamicallyCallback((_, specifier, attributes, from) =>
  getOrInitializeCascadedLoader().import(specifier, isAbsolute(from) ? pathToFileURL(from).href : from, attributes),
);
