// What the map, the plots and the waveform share: a canvas to draw on, ticks and formats.

const COLORS = 6;

export const color = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(
    typeof name === "number" ? `--c${name % COLORS}` : `--${name}`,
  );

/** A cleared canvas at the screen's resolution, in CSS pixels. */
export class Pen {
  constructor(canvas) {
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    const size = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    this.c = canvas.getContext("2d");
    this.c.reset();
    this.c.scale(devicePixelRatio, devicePixelRatio);
    this.c.lineJoin = "round";
    [this.ink, this.paper] = [color("ink"), color("paper")];
  }

  /** Join the points. One that is null lifts the pen. */
  path(points, { stroke, fill, width = 1, dash = [], alpha = 1, close = false }) {
    const c = this.c;
    let down = false;
    c.beginPath();
    for (const point of points) {
      if (point) down ? c.lineTo(...point) : c.moveTo(...point);
      down = Boolean(point);
    }
    if (close) c.closePath();
    c.globalAlpha = alpha;
    if (fill) {
      c.fillStyle = fill;
      c.fill();
      c.globalAlpha = 1;
    }
    if (stroke) {
      Object.assign(c, { strokeStyle: stroke, lineWidth: width });
      c.setLineDash(dash);
      c.stroke();
      c.setLineDash([]);
    }
    c.globalAlpha = 1;
  }

  dot([x, y], radius, style) {
    const turn = (step) => (step * Math.PI) / 10;
    const ring = Array.from({ length: 20 }, (_, step) => [
      x + radius * Math.cos(turn(step)),
      y + radius * Math.sin(turn(step)),
    ]);
    this.path(ring, { ...style, close: true });
  }

  squares(points, side, fill, alpha = 1) {
    Object.assign(this.c, { fillStyle: fill, globalAlpha: alpha });
    for (const at of points) if (at) this.c.fillRect(at[0] - side / 2, at[1] - side / 2, side, side);
    this.c.globalAlpha = 1;
  }

  /** Write on a halo, and give the text's width. */
  text(words, x, y, { fill = this.ink, align = "left", size = 13, bold = false, halo } = {}) {
    const c = this.c;
    c.font = `${bold ? 700 : 500} ${size}px system-ui, sans-serif`;
    Object.assign(c, { textAlign: align, textBaseline: "middle", fillStyle: fill });
    if (halo) {
      Object.assign(c, { strokeStyle: halo, lineWidth: 4 });
      c.strokeText(words, x, y);
    }
    c.fillText(words, x, y);
    return c.measureText(words).width;
  }

  clip(left, top, right, bottom) {
    this.c.beginPath();
    this.c.rect(left, top, right - left, bottom - top);
    this.c.clip();
  }
}

/** The least of 1, 2 and 5 times a power of ten that is at least `size`. */
export function round(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size * 0.999);
}

export function ticks(low, high, step) {
  const first = Math.ceil(low / step);
  const count = Math.min(Math.max(Math.floor(high / step) - first + 1, 0), 100);
  return Array.from({ length: count }, (_, at) => Number(((first + at) * step).toPrecision(13)));
}

export const iso = (time) => new Date(time * 1000).toISOString();
export const degrees = (angle) => `${String(Math.round(angle) % 360).padStart(3, "0")}°`;

export const percent = (share) => (share > 0.99 ? ">99%" : share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);

export const distance = (metres) =>
  metres < 995 ? `${Math.round(metres / 10) * 10} m` : `${(metres / 1000).toFixed(2)} km`;

export function duration(seconds) {
  const whole = Math.max(Math.floor(seconds), 0);
  const two = (part) => String(Math.floor(part) % 60).padStart(2, "0");
  const hours = Math.floor(whole / 3600);
  return `${hours ? `${hours}:${two(whole / 60)}` : Math.floor(whole / 60)}:${two(whole)}`;
}
