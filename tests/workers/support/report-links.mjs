// Preloaded into Flotilla. A folder store creates a key by making a link, and this waits for the test on either side of that.
import files from "node:fs/promises";
import { request } from "node:http";
import { syncBuiltinESMExports } from "node:module";

const port = new URL(import.meta.url).searchParams.get("port");
const { link } = files;

const report = (side, path, body) =>
  new Promise((resolve) => {
    request({ host: "127.0.0.1", port, method: "POST", path, headers: { side }, agent: false })
      .on("response", (response) => resolve(response.resume()))
      .on("error", resolve)
      .end(body);
  });

files.link = async (draft, path) => {
  const body = await files.readFile(draft);
  await report("before", path, body);
  await link(draft, path);
  await report("after", path, body);
};
syncBuiltinESMExports();
