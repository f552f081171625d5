// The page that is converted, from a process of its own.
import { createServer } from "node:http";

const PAGE_BYTES = 2 * 1024 * 1024;

const section = (number) => `<section><h2>Option ${number}</h2>
<p>${"The <em>limit</em> applies to each request, and is read when the server starts. ".repeat(6)}
See <a href="/options/${number + 1}">the next option</a>.</p>
<pre><code class="language-js">configure({ option${number}: true });\nawait start();</code></pre>
<table><tr><th>Value</th><th>Effect</th></tr><tr><td><code>true</code></td><td>Turns it on</td></tr></table>
<ul><li>Added in version ${number}</li><li>Needs a restart</li></ul></section>`;

let sections = "";
for (let number = 1; sections.length < PAGE_BYTES; number++) sections += section(number);
const page = `<!doctype html><html><head><title>Options</title></head><body><main>${sections}</main></body></html>`;

const server = createServer((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(page));
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}`));
process.on("disconnect", () => process.exit());
