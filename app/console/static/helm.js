// The words and big numbers. Whatever comes from the server is set as text, never as markup.

import { color, degrees, distance, duration, iso, percent } from "./draw.js";

const OLD = 30; // seconds after which a reading is shown as old

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const filled = new WeakMap();

/** Rebuild a list only when its items change, so that a button survives being pressed. */
export function fill(parent, items, make) {
  const key = JSON.stringify(items);
  if (filled.get(parent) === key) return;
  filled.set(parent, key);
  parent.replaceChildren(...items.map(make));
}

const metres = (value) => `${Math.round(value)} m`;
const age = (seconds) => (seconds < 100 ? `${Math.floor(Math.max(seconds, 0))} s` : duration(seconds));

function within([value, low, high] = [null], format) {
  if (value === null) return ["–", ""];
  if (low === null) return [format(value), ""];
  const [first, last] = [format(low), format(high)];
  const [number, unit] = first.split(" ");
  return [format(value), `${last.endsWith(` ${unit}`) ? number : first} – ${last}`];
}

function pairReadings(view, source) {
  const side = source?.sides[0];
  const old = !source || view.now - source.time > OLD;
  const heard = source?.heard ?? view.heard;
  const way = side && `${Math.abs(Math.round(side.turn))}° to ${side.turn < 0 ? "port" : "starboard"}`;
  const offAxis = within(source?.bearing, (angle) => `${Math.round(angle)}°`);
  return [
    side ? ["Steer, true", degrees(side.steer), way, old] : ["Off the bow", ...offAxis, old],
    side
      ? ["Range from boat", ...within([side.distance, ...side.reach], distance), old]
      : ["Range", ...within(source?.range, distance), old],
    ["Depth", ...within(source?.depth, metres), old],
    ["Last click", heard ? age(view.now - heard) : "–", `${view.count.toLocaleString("en")} picked`, false],
  ];
}

function arrayReadings(view) {
  const ranges = view.moorings.slice(0, 3).map((mooring) => {
    const [range, interval] = within(mooring.measured, distance);
    return [`Range, ${mooring.name}`, range, interval, view.now - mooring.time > 2 * OLD];
  });
  const tilts = view.moorings.slice(0, 3).map(({ tilt }) => (tilt === null ? "–" : `${tilt.toFixed(1)}°`));
  const last = view.heard ? age(view.now - view.heard) : "–";
  return [
    ...ranges,
    ["Tilt", tilts[0], tilts.slice(1).map((tilt, at) => `${view.moorings[at + 1].name} ${tilt}`).join(", "), false],
    ["Last range", last, `${view.count.toLocaleString("en")} samples`, false],
  ];
}

function sideWords(view, source) {
  if (view.kind === "array") return view.summary;
  if (!source) return "Listening. No source has been located yet.";
  const [likely, mirror] = source.sides;
  if (source.range[0] === null) return "No range, so not on the map.";
  if (!likely) return "No direction yet: the array's heading needs GPS, and 20 m of way.";
  const verdict = `${likely.probability < 0.8 ? "Side unknown:" : "To"} ${likely.name} (${percent(likely.probability)})`;
  return `${verdict}. Mirror: ${degrees(mirror.steer)}, ${distance(mirror.distance)}.`;
}

export function drawHelm(view, source, choose) {
  $("mode").textContent = view.live ? "LIVE" : "REPLAY";
  $("clock").textContent = `${iso(view.now).slice(0, 19).replace("T", " ")} UTC`;
  fill($("lamps"), view.lamps, ({ name, level, text }) =>
    element("li", { className: level, title: text }, element("b", {}, name), ` ${text}`),
  );
  const readings = view.kind === "pair" ? pairReadings(view, source) : arrayReadings(view);
  fill($("readings"), readings, ([name, value, note, old]) =>
    element(
      "div",
      { className: old ? "old" : "" },
      element("dt", {}, name),
      element("dd", {}, element("b", {}, value), element("small", {}, note)),
    ),
  );
  const tabs = view.kind === "pair" ? view.sources : [];
  fill($("sources"), tabs.map((one) => [one.name, color(one.color), one === source]), ([name, own, on]) => {
    const button = element("button", { ariaPressed: String(on), onclick: () => choose(name) }, name);
    button.style.setProperty("--own", own);
    return button;
  });
  $("side").textContent = sideWords(view, source);
  fill($("advice"), [...view.advice, ...(source?.advice ?? [])], (words) => element("li", {}, words));
}
