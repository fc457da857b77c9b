// A quantity against time: dots with their 95% intervals, or lines.

import { Pen, color, iso, round, ticks } from "./draw.js";

const [LEFT, TOP, RIGHT, BOTTOM] = [48, 19, 6, 17];
const TIME_STEPS = [10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400];

/** Limits that hold nearly all the values and the usual interval, whatever a few wild ones do. */
function limits(plot) {
  const share = (series, name, part) => {
    const sorted = Float64Array.from((series[name] ?? []).filter((v) => v !== null)).sort();
    return sorted.length ? [sorted[Math.round(part * (sorted.length - 1))]] : [];
  };
  const ends = plot.series.flatMap((one) => [
    ...share(one, "value", one.line ? 0 : 0.02),
    ...share(one, "value", one.line ? 1 : 0.98),
    ...share(one, "low", 0.3),
    ...share(one, "high", 0.7),
  ]);
  if (!ends.length) return null;
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const margin = Math.max(0.1 * (high - low), plot.least / 2);
  return [low >= 0 ? Math.max(low - margin, 0) : low - margin, high + margin];
}

/** The time under a pointer. */
export function timeAt(canvas, x, [start, stop]) {
  return start + ((stop - start) * (x - LEFT)) / (canvas.clientWidth - LEFT - RIGHT);
}

/** `marked` is a time to point out. With a `source`, only its intervals are drawn. */
export function drawPlot(canvas, plot, [start, stop], marked, source) {
  const pen = new Pen(canvas);
  const [right, bottom] = [pen.width - RIGHT, pen.height - BOTTOM];
  const [rule, faint] = [color("rule"), color("faint")];
  const x = (time) => LEFT + ((right - LEFT) * (time - start)) / (stop - start);
  let at = LEFT + pen.text(plot.title, LEFT, 10, { bold: true, size: 14 }) + 10;
  for (const one of plot.series.filter((series) => series.name)) {
    at += pen.text(one.name, at, 10, { fill: color(one.color), bold: true }) + 10;
  }

  const least = ((stop - start) * 75) / (right - LEFT);
  const step = TIME_STEPS.find((one) => one >= least) ?? 86400 * round(least / 86400);
  for (const time of ticks(start, stop, step)) {
    pen.path([[x(time), TOP], [x(time), bottom]], { stroke: rule });
    const words = step < 86400 ? iso(time).slice(11, step < 60 ? 19 : 16) : iso(time).slice(5, 10);
    if (x(time) < right - 18) pen.text(words, x(time), bottom + 10, { align: "center", fill: faint });
  }
  pen.path([[LEFT, TOP], [LEFT, bottom], [right, bottom]], { stroke: pen.ink });
  const span = limits(plot);
  if (!span) return;
  const [base, tip] = plot.downward ? [TOP, bottom] : [bottom, TOP];
  const y = (value) => base + ((tip - base) * (value - span[0])) / (span[1] - span[0]);
  for (const value of ticks(...span, round(((span[1] - span[0]) * 18) / Math.max(bottom - TOP, 18)))) {
    pen.path([[LEFT, y(value)], [right, y(value)]], { stroke: rule });
    pen.text(String(value), LEFT - 4, y(value), { align: "right", fill: faint });
  }

  pen.clip(LEFT, TOP, right + RIGHT, bottom);
  const points = (one, name) => one[name].map((v, i) => (v === null ? null : [x(one.time[i]), y(v)]));
  for (const one of plot.series.filter((series) => series.low && (!source || series.color === source.color))) {
    const highs = points(one, "high");
    const bars = points(one, "low").flatMap((low, i) => [low, highs[i], null]);
    pen.path(bars, { stroke: color(one.color), width: 2, alpha: 0.25 });
  }
  for (const one of plot.series.filter((series) => !series.line)) {
    pen.squares(points(one, "value"), one.time.length > 100 ? 2.5 : 4, color(one.color));
  }
  for (const one of plot.series.filter((series) => series.line)) {
    if (!one.thin) pen.path(points(one, "value"), { stroke: pen.paper, width: 5 });
    pen.path(points(one, "value"), { stroke: color(one.color), width: one.thin ? 1 : 2.5 });
  }
  if (marked) pen.path([[x(marked), TOP], [x(marked), bottom]], { stroke: pen.ink, width: 2 });
}
