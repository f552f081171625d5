/** Not `AbortSignal.any`: on Node 20 a timeout inside it can be collected, and then never fires. */
export function within(ms: number, cancelled?: AbortSignal): AbortSignal {
  const controller = new AbortController();
  cancelled?.addEventListener("abort", () => controller.abort());
  setTimeout(() => controller.abort(new Error("no answer in time")), ms).unref();
  return controller.signal;
}
