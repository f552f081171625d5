// Loaded on first use. The bundle gives a CommonJS package named exports only where it is imported statically.
export { HttpProxyAgent } from "http-proxy-agent";
export { HttpsProxyAgent } from "https-proxy-agent";
