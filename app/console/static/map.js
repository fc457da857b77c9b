// The map, north up. Places are [latitude, longitude].

import { Pen, color, distance, percent, round, ticks } from "./draw.js";

const DEGREE = 111195;
const RADIAN = Math.PI / 180;
const MINUTES = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800];

const wrap = (angle) => angle - 360 * Math.round(angle / 360);
const places = (line) => line.latitude.map((north, i) => (north === null ? null : [north, line.longitude[i]]));

function position(angle, letters, step) {
  const minutes = Math.round(Math.abs(wrap(angle)) * 6000) / 100;
  const digits = step < 0.1 ? 2 : step < 1 ? 1 : 0;
  const part = (minutes % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${Math.floor(minutes / 60)}°${part}′${letters[Number(wrap(angle) < 0)]}`;
}

export class ChartMap {
  contours = [];
  fitting = true;
  centre = null;
  scale = 10; // metres to a pixel

  /** `changed` is called when the user moves the map. */
  constructor(canvas, changed) {
    Object.assign(this, { canvas, changed });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY / 500));
    });
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons || !this.centre) return;
      const north = this.centre[0] + (event.movementY * this.scale) / DEGREE;
      const east = this.centre[1] - (event.movementX * this.scale) / this.eastward;
      [this.centre, this.fitting] = [[Math.max(Math.min(north, 89), -89), east], false];
      changed();
    });
  }

  zoom(factor) {
    [this.scale, this.fitting] = [Math.min(Math.max(this.scale * factor, 0.2), 2000), false];
    this.changed();
  }

  get eastward() {
    return DEGREE * Math.cos(this.centre[0] * RADIAN);
  }

  pixel = (place) =>
    place && [
      this.pen.width / 2 + (wrap(place[1] - this.centre[1]) * this.eastward) / this.scale,
      this.pen.height / 2 - ((place[0] - this.centre[0]) * DEGREE) / this.scale,
    ];

  /** The pixel so many metres from a place, on an azimuth. */
  toward(place, metres, azimuth) {
    const [[x, y], reach] = [this.pixel(place), metres / this.scale];
    return [x + reach * Math.sin(azimuth * RADIAN), y - reach * Math.cos(azimuth * RADIAN)];
  }

  /** Frame what matters. The frame moves only when it must, since a restless map is hard to read. */
  fit(wanted) {
    if (!wanted.length || !(this.fitting || !this.centre)) return;
    const { width, height } = this.pen;
    const norths = wanted.map((place) => place[0]);
    const easts = wanted.map((place) => wanted[0][1] + wrap(place[1] - wanted[0][1]));
    const ends = [norths, easts].map((values) => [Math.min(...values), Math.max(...values)]);
    const centre = ends.map(([low, high]) => (low + high) / 2);
    const tall = (ends[0][1] - ends[0][0]) * DEGREE;
    const wide = (ends[1][1] - ends[1][0]) * DEGREE * Math.cos(centre[0] * RADIAN);
    const scale = 1.5 * Math.max(tall / height, wide / width, 1.2);
    const inside = ([x, y]) => x > 40 && x < width - 40 && y > 40 && y < height - 40;
    if (!this.centre || this.scale > 1.5 * scale || !wanted.map(this.pixel).every(inside)) {
      Object.assign(this, { centre, scale });
    }
  }

  draw(view, chosen) {
    const pen = (this.pen = new Pen(this.canvas));
    this.sea = color("sea");
    pen.c.fillStyle = this.sea;
    pen.c.fillRect(0, 0, pen.width, pen.height);
    const sources = view.sources.filter((source) => source.sides.length);
    const unplaced = view.sources.filter((source) => view.boat && !source.sides.length && source.range[0]);
    const moorings = view.moorings.filter((mooring) => mooring.place);
    this.fit([
      ...(view.boat ? [view.boat.place] : []),
      ...unplaced.flatMap(({ range }) =>
        [-0.8, 0.8].map((way) => [view.boat.place[0] + (way * range[0]) / DEGREE, view.boat.place[1]]),
      ),
      ...moorings.map((mooring) => mooring.place),
      ...sources.flatMap((source) => source.sides.map((side) => side.place)),
    ]);
    if (!this.centre) {
      const style = { align: "center", size: 18, bold: true };
      return pen.text("No position yet", pen.width / 2, pen.height / 2, style);
    }
    this.drawContours();
    this.drawGrid();
    for (const mooring of moorings) this.drawMooring(mooring);
    for (const source of unplaced) this.drawRing(view.boat.place, source.range[0], color(source.color));
    for (const source of sources) this.drawDoubt(source, source === chosen);
    if (view.boat) this.drawBoat(view.boat, view.array, view.kind === "pair" && chosen?.sides[0]);
    for (const source of sources) this.drawSource(source);
    this.drawScale();
  }

  drawContours() {
    const { pen } = this;
    const [blue, shore] = [color("contour"), color("shore")];
    const labels = [];
    for (const line of this.contours) {
      const points = places(line).map(this.pixel);
      pen.path(points, line.depth ? { stroke: blue } : { stroke: shore, width: 3 });
      const seen = points.filter(([x, y]) => x > 90 && x < pen.width - 30 && y > 50 && y < pen.height - 50);
      const clear = ([x, y]) => labels.every(([, u, v]) => Math.hypot(x - u, y - v) > 70);
      const spot = seen.slice(seen.length >> 2).find(clear);
      if (spot && line.depth) labels.push([String(line.depth), ...spot]);
    }
    for (const label of labels) pen.text(...label, { fill: blue, align: "center", halo: this.sea });
  }

  drawGrid() {
    const { pen, centre, scale } = this;
    const [rule, style] = [color("rule"), { fill: color("faint"), halo: this.sea }];
    const lines = (middle, metres, pixels) => {
      const step = MINUTES.find((one) => (one * metres) / 60 > 130 * scale) ?? 1800;
      const half = (pixels * scale) / metres / 2;
      return ticks(middle - half, middle + half, step / 60).map((angle) => [angle, step]);
    };
    for (const [north, step] of lines(centre[0], DEGREE, pen.height)) {
      const [, y] = this.pixel([north, centre[1]]);
      pen.path([[0, y], [pen.width, y]], { stroke: rule });
      if (y < pen.height - 60) pen.text(position(north, "NS", step), 4, y - 9, style);
    }
    for (const [east, step] of lines(centre[1], this.eastward, pen.width)) {
      const [x] = this.pixel([centre[0], east]);
      pen.path([[x, 0], [x, pen.height]], { stroke: rule });
      pen.text(position(east, "EW", step), x + 4, pen.height - 10, style);
    }
  }

  drawScale() {
    const { pen } = this;
    const metres = round(70 * this.scale);
    const [x, y] = [12 + metres / this.scale, pen.height - 32];
    pen.path([[12, y - 6], [12, y], [x, y], [x, y - 6]], { stroke: pen.ink, width: 2.5 });
    const words = metres < 1000 ? `${metres} m` : `${metres / 1000} km`;
    pen.text(words, x + 6, y - 3, { bold: true, halo: this.sea });
  }

  drawRing(place, range, stroke) {
    const ring = Array.from({ length: 120 }, (_, step) => this.toward(place, range, 3 * step));
    this.pen.path(ring, { stroke, width: 1.5, dash: [6, 4], close: true });
  }

  drawMooring({ name, place, range, color: index }) {
    const { pen } = this;
    const [[x, y], own] = [this.pixel(place), color(index)];
    if (range) this.drawRing(place, range, own);
    pen.path([[x, y - 10], [x + 9, y + 7], [x - 9, y + 7]], { fill: own, stroke: pen.paper, close: true });
    pen.text(name, x, y + 19, { fill: own, bold: true, size: 15, align: "center", halo: this.sea });
  }

  /** Where a source has been, and the 95% region of each of its two solutions. */
  drawDoubt(source, chosen) {
    const { pen } = this;
    const own = color(source.color);
    pen.squares(places(source.mirror).map(this.pixel), 3, color("faint"), 0.4);
    source.sides.forEach((side, unlikely) => {
      const style = unlikely ? { dash: [6, 5], width: 1.5 } : { fill: chosen && own, alpha: chosen ? 0.16 : 1, width: 2 };
      pen.path(places(side.region).map(this.pixel), { stroke: own, close: true, ...style });
    });
    pen.squares(places(source.track).map(this.pixel), 3.5, own, 0.8);
  }

  drawSource(source) {
    const own = color(source.color);
    source.sides.forEach((side, unlikely) => {
      const [x, y] = this.pixel(side.place);
      const style = unlikely ? { fill: this.sea, stroke: own } : { fill: own, stroke: this.pen.paper };
      this.pen.dot([x, y], unlikely ? 6 : 9, { ...style, width: 2.5 });
      const chance = source.sides.length > 1 ? percent(side.probability) : "";
      const words = `${unlikely ? "mirror" : source.name} ${chance}`;
      const align = x > this.pen.width - 130 ? "right" : "left";
      const text = { fill: own, bold: !unlikely, size: unlikely ? 14 : 16, halo: this.sea, align };
      this.pen.text(words, x + (align === "left" ? 13 : -13), y - 10, text);
    });
  }

  drawBoat(boat, array, goal) {
    const { pen } = this;
    const here = this.pixel(boat.place);
    pen.path(places(boat.track).map(this.pixel), { stroke: pen.ink, width: 1.5 });
    if (goal) {
      const there = this.pixel(goal.place);
      pen.path([here, there], { stroke: pen.ink, width: 1.5, dash: [2, 5] });
      const middle = here.map((value, axis) => (value + there[axis]) / 2);
      if (Math.hypot(here[0] - there[0], here[1] - there[1]) > 130) {
        pen.text(distance(goal.distance), ...middle, { align: "center", bold: true, halo: this.sea });
      }
    }
    if (array) {
      const phones = array.map(this.pixel);
      pen.path([here, ...phones], { stroke: pen.ink, width: 3 });
      for (const phone of phones) pen.dot(phone, 3.5, { fill: pen.paper, stroke: pen.ink, width: 2 });
    }
    const style = { fill: boat.lost ? pen.paper : pen.ink, stroke: boat.lost ? color("bad") : pen.paper, width: 2 };
    if (boat.course === null) return pen.dot(here, 7, style);
    const corner = ([pixels, angle]) => this.toward(boat.place, pixels * this.scale, boat.course + angle);
    pen.path([[16, 0], [10, 135], [3, 180], [10, -135]].map(corner), { ...style, close: true });
  }
}
