// The sandbox of macOS: a Seatbelt profile for sandbox-exec.
import { isIn } from "../../util/index.ts";
import { type Backend, cacheVariables, proxyVariables, withFakeCwd } from "./runtime.ts";

const DEVICES = ["null", "stdout", "stderr", "fd", "dtracehelper", "autofs_nowait"].map((name) => `/dev/${name}`);

export const seatbelt = (bash: string): Backend => ({
  name: "sandbox-exec",
  remedy: "It cannot run inside another sandbox.",
  bash,
  async wrap(command, { writable, readOnly, hidden, readable }, { temp }, gateway) {
    const [{ wrapCommandWithSandboxMacOS }, { quote }, port] = await Promise.all([
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js"),
      import("@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js"),
      gateway.listen({ host: "127.0.0.1", port: 0 }),
    ]);
    const open = [...writable, temp];
    // Here a file that cannot be read could still be written.
    const secret = hidden.filter((path) => !open.some((each) => isIn(path, each)));
    // Loopback is the machine's own, so it too is reached only through the gateway.
    const variables = Object.entries({ ...cacheVariables(temp), ...proxyVariables(port, "") });
    const line = withFakeCwd(() =>
      wrapCommandWithSandboxMacOS({
        // The runtime's own variables would win over its `setEnvVars`.
        command: `exec ${quote(["/usr/bin/env", ...variables.map((each) => each.join("=")), bash, "-c", command])}`,
        needsNetworkRestriction: true,
        httpProxyPort: port,
        readConfig: { denyOnly: patternsFor(hidden), allowWithinDeny: patternsFor([...readable, temp]) },
        writeConfig: {
          allowOnly: [...patternsFor(open), ...DEVICES],
          denyWithinAllow: patternsFor([...readOnly, ...secret]),
        },
        binShell: bash,
      }),
    );
    return { line, release() {} };
  },
});

/** The runtime reads a name such as `[id]` as a glob, and has no escape, so `?` stands in for each such character. */
const patternsFor = (paths: readonly string[]): string[] =>
  paths.flatMap((path) => {
    const glob = path.replace(/[*?[\]]/g, "?");
    return glob.includes("?") ? [glob, `${glob}/**`] : path;
  });
