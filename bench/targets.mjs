// What Flotilla is held to.
export const check = (label, value, limit, digits) => ({ label, value, limit, digits, met: value <= limit });
export const show = (label, value, digits) => ({ label, value, digits, met: true });

export function checkTargets(flotilla, rival) {
  const ratio = (label, figure, limit) => check(`${label} / ${rival.name}`, flotilla[figure] / rival[figure], limit, 2);
  return [
    ratio("Wall time", "wallSeconds", 0.9),
    ratio("CPU time", "cpuSeconds", 0.75),
    ratio("Peak memory", "peakMiB", 0.9),
    check("Main agent's first request, bytes", flotilla.mainRequestBytes, 14_000, 0),
    check("Sub-agent's first request, bytes", flotilla.subAgentRequestBytes, 7_000, 0),
  ];
}
