// Both channels around a pick, with its four arrivals as marks that can be dragged.
// The marks are in the order: front direct, front echo, rear direct, rear echo.

import { Pen, color, round, ticks } from "./draw.js";

const [LEFT, TOP, RIGHT, BOTTOM] = [48, 3, 12, 17];
const GRIP = 12; // pixels

export class Waveform {
  shown = null;
  dragged = null;

  /** `zoomed(from, to)` asks for other audio, and `moved(marks)` for a correction. */
  constructor(canvas, zoomed, moved) {
    this.canvas = canvas;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (!this.shown?.pick) return;
      const [at, factor] = [this.time(event.offsetX), Math.exp(event.deltaY / 300)];
      const ends = [this.shown.from, this.shown.to].map((end) => at + (end - at) * factor);
      if (ends[1] - ends[0] > 0.001 && ends[1] - ends[0] < 4) zoomed(...ends);
    });
    canvas.addEventListener("pointerdown", (event) => {
      const mark = this.markAt(event);
      if (mark === undefined) return;
      this.dragged = { mark, before: this.shown.pick.marks[mark] };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      canvas.style.cursor = this.dragged || this.markAt(event) !== undefined ? "ew-resize" : "";
      if (!this.dragged) return;
      const off = event.offsetX < LEFT || event.offsetX > canvas.clientWidth - RIGHT;
      const { mark, before } = this.dragged;
      this.shown.pick.marks[mark] = !off ? this.time(event.offsetX) : mark % 2 ? null : before;
      this.draw();
    });
    canvas.addEventListener("lostpointercapture", () => {
      const { mark, before } = this.dragged ?? {};
      this.dragged = null;
      if (mark !== undefined && this.shown.pick.marks[mark] !== before) moved(this.shown.pick);
    });
  }

  /** Times here are seconds after `shown.origin`. */
  time(x) {
    const { from, to } = this.shown;
    return from + ((to - from) * (x - LEFT)) / (this.canvas.clientWidth - LEFT - RIGHT);
  }

  x(time) {
    const [{ from, to }, right] = [this.shown, this.canvas.clientWidth - RIGHT];
    return time === null ? right : LEFT + ((right - LEFT) * (time - from)) / (to - from);
  }

  markAt({ offsetX, offsetY }) {
    const marks = this.shown?.pick?.marks;
    if (!marks) return undefined;
    const apart = (mark) => Math.abs(this.x(marks[mark]) - offsetX);
    const lane = offsetY < (this.canvas.clientHeight - BOTTOM) / 2 ? [0, 1] : [2, 3];
    return lane.sort((a, b) => apart(a) - apart(b)).find((mark) => apart(mark) < GRIP);
  }

  draw() {
    const pen = new Pen(this.canvas);
    if (!this.shown?.channels.length) return pen.text("No sound", pen.width / 2, pen.height / 2, { align: "center" });
    const { from, to, channels, pick } = this.shown;
    const [bottom, faint] = [pen.height - BOTTOM, color("faint")];
    const lane = (bottom - TOP) / 2;
    for (const tick of ticks(1000 * from, 1000 * to, round((1000 * (to - from) * 70) / pen.width))) {
      const x = this.x(tick / 1000);
      pen.path([[x, TOP], [x, bottom]], { stroke: color("rule") });
      if (x < pen.width - 25) pen.text(`${tick} ms`, x, bottom + 10, { align: "center", fill: faint });
    }
    pick?.marks.forEach((time, mark) => this.drawMark(pen, time, mark, lane));
    channels.forEach(({ time, low, high }, rear) => {
      const middle = TOP + lane * (rear + 0.5);
      const edge = (values) => values.map((value, i) => [this.x(time[i]), middle - 0.42 * lane * value]);
      pen.text(rear ? "Rear" : "Front", LEFT - 4, middle, { align: "right", bold: true });
      pen.path([...edge(high), ...edge(low).reverse()], { fill: pen.ink, stroke: pen.ink, width: 0.8 });
    });
  }

  /** A band behind the sound, so that the arrival itself stays in sight. */
  drawMark(pen, time, mark, lane) {
    const [x, top] = [this.x(time), TOP + lane * (mark >> 1)];
    if (x < LEFT) return;
    const own = this.shown.pick.used && time !== null ? color(mark % 2 ? 2 : 0) : color("faint");
    const upright = [[x, top + 1], [x, top + lane - 1]];
    pen.path(upright, { stroke: own, width: 11, alpha: 0.25 });
    pen.path(upright, { stroke: own, dash: [2, 2] });
    pen.path([[x - 6, top], [x + 6, top], [x, top + 7]], { fill: own });
    const words = mark % 2 ? (time === null ? "no echo" : "echo") : "direct";
    const before = time === null || mark % 2 === 0;
    pen.text(words, x + (before ? -8 : 8), top + 8, { fill: own, bold: true, align: before ? "right" : "left" });
  }
}
