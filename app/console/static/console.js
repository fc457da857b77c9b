// Asks the server for views, draws them, and sends back what the user does.

import { duration, iso } from "./draw.js";
import { $, drawHelm, element, fill } from "./helm.js";
import { ChartMap } from "./map.js";
import { drawPlot, timeAt } from "./plots.js";
import { Waveform } from "./wave.js";

const [PACE, FAST_PACE] = [100, 400]; // the least milliseconds between views
const SPEEDS = [0.25, 1, 2, 5, 10, 30, 100, 1000];

let view = null;
let chosen = null; // the name of the source to steer by
let held = null; // the time of the pick on the waveform, unless that follows the latest
let zoom = {};
let chart = null;
let scrubbing = false;
let waveKey = null;
let waveTurn = 0;
let alertTimer = null;

const map = new ChartMap($("map"), draw);
const wave = new Waveform(
  $("wave"),
  (from, to) => {
    [held, zoom] = [wave.shown.pick.time, { from, to }];
    loadWave();
  },
  (pick) => edit({ marks: pick.marks }),
);
const sleep = (time) => new Promise((done) => setTimeout(done, time));

async function call(path, query = {}, options = {}) {
  const reply = await fetch(`${path}?${new URLSearchParams(query)}`, options);
  if (!reply.ok) throw new Error(await reply.text());
  return reply;
}

const get = async (path, query) => (await call(path, query, { signal: AbortSignal.timeout(5000) })).json();
const post = (name, type, body, query) =>
  call(`do/${name}`, query, { method: "POST", headers: { "Content-Type": type }, body });
const command = (name, given = {}) => post(name, "application/json", JSON.stringify(given));

function alert(words, passing = true) {
  clearTimeout(alertTimer);
  Object.assign($("alert"), { textContent: words, hidden: !words });
  if (passing) alertTimer = setTimeout(() => alert("", false), 8000);
}

function complain(error) {
  const problem = document.querySelector("dialog[open] .problem");
  if (problem) problem.textContent = error.message;
  else alert(error.message);
}

function draw() {
  if (!view) return;
  const source = view.sources.find((one) => one.name === chosen) ?? view.sources.find((one) => one.best);
  chosen = source?.name ?? chosen;
  document.title = `${view.name} · Seaduct console`;
  document.body.classList.toggle("live", view.live);
  document.body.classList.toggle("array", view.kind === "array");
  drawHelm(view, source, (name) => {
    chosen = name;
    draw();
  });
  fill($("plots"), view.plots.map((plot) => plot.title), (title) =>
    element("canvas", { role: "img", ariaLabel: title, onclick: choosePick }),
  );
  const focus = view.kind === "pair" && source;
  view.plots.forEach((plot, at) => drawPlot($("plots").children[at], plot, view.window, held, focus));
  map.draw(view, source);
  $("fit").ariaPressed = map.fitting;
  drawTransport();
}

function drawTransport() {
  const played = view.live ? "" : `${duration(view.now - view.start)} / ${duration(view.end - view.start)}`;
  $("progress").textContent = [view.busy, played || `Log: ${view.folder}`].filter(Boolean).join(" · ");
  $("cast-name").textContent = view.cast;
  if (view.live) return;
  $("play").textContent = view.playing ? "Pause" : "Play";
  const speeds = [...new Set([...SPEEDS, view.speed])].sort((a, b) => a - b);
  fill($("speed"), speeds, (speed) => new Option(`${speed}×`, speed));
  if (document.activeElement !== $("speed")) $("speed").value = view.speed;
  $("scrub").max = view.end - view.start;
  if (!scrubbing) $("scrub").value = view.now - view.start;
}

async function loadWave(step = 0) {
  if (wave.dragged) return;
  const turn = ++waveTurn;
  const shown = await get("wave", held === null ? {} : { at: held, step, ...zoom }).catch(complain);
  if (!shown || turn !== waveTurn || wave.dragged) return;
  const { pick } = (wave.shown = shown);
  if (held !== null) held = pick?.time ?? null;
  $("pick").textContent = $("pick").title = pick
    ? `${iso(pick.time).slice(11, 23)} ${pick.words}`
    : "No pick lately: the last second of sound";
  $("latest").ariaPressed = held === null;
  $("reject").disabled = !pick?.used;
  $("restore").disabled = !pick?.edited;
  wave.draw();
  if (held !== null) draw();
}

function hold(time, step = 0) {
  [held, zoom] = [time, {}];
  loadWave(step);
}

function choosePick(event) {
  if (view.kind === "pair") hold(timeAt(event.target, event.offsetX, view.window));
}

async function edit(change) {
  const { pick } = wave.shown ?? {};
  if (!pick) return;
  held = pick.time;
  await command("correct", { id: pick.id, time: pick.time, ...change }).catch(complain);
  loadWave();
}

function openSettings() {
  $("fields").replaceChildren(
    ...view.settings.map(({ name, label, value, choices }) => {
      const input = choices
        ? element("select", { name }, ...choices.map((choice) => new Option(choice)))
        : element("input", { name, type: "number", step: "any", required: true });
      input.value = value;
      return element("label", {}, label, input);
    }),
  );
  open($("settings"));
}

function openExports() {
  const save = async (name, button) => {
    Object.assign(button, { disabled: true, textContent: "Working…" });
    try {
      const href = URL.createObjectURL(await (await call(`export/${name}`)).blob());
      element("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    } catch (error) {
      complain(error);
    }
    Object.assign(button, { disabled: false, textContent: name });
  };
  $("files").replaceChildren(
    ...Object.entries(view.exports).map(([name, words]) =>
      element("div", {}, words, element("button", { onclick: (event) => save(name, event.target) }, name)),
    ),
  );
  open($("exports"));
}

function open(dialog) {
  dialog.querySelector(".problem").textContent = "";
  dialog.querySelector(".close").onclick = () => dialog.close();
  dialog.showModal();
}

function setNight(night) {
  document.documentElement.classList.toggle("night", night);
  $("night").ariaPressed = localStorage.night = night;
  draw();
  wave.draw();
}

const from = () => held ?? wave.shown?.pick?.time ?? view.now;
const clicks = {
  play: () => command("play", { playing: !view.playing }).catch(complain),
  earlier: () => hold(from(), -1),
  later: () => hold(from(), 1),
  latest: () => hold(null),
  reject: () => edit({ rejected: true }),
  restore: () => edit({}),
  nearer: () => map.zoom(1 / 1.5),
  farther: () => map.zoom(1.5),
  fit: () => {
    Object.assign(map, { fitting: true, centre: null });
    draw();
  },
  configure: openSettings,
  save: openExports,
  night: () => setNight(localStorage.night !== "true"),
};
for (const [id, action] of Object.entries(clicks)) $(id).onclick = () => view && action();

const keys = { " ": "play", ArrowLeft: "earlier", ArrowRight: "later", Escape: "latest", x: "reject" };
addEventListener("keydown", (event) => {
  const button = $(keys[event.key]);
  const busy = event.target.closest("dialog, input, select") || event.ctrlKey || event.metaKey || event.altKey;
  if (busy || !button?.checkVisibility()) return;
  event.preventDefault();
  button.click();
});
addEventListener("resize", () => {
  draw();
  wave.draw();
});
$("speed").onchange = () => command("play", { speed: Number($("speed").value) }).catch(complain);
$("scrub").oninput = () => {
  held = null;
  command("seek", { time: view.start + Number($("scrub").value) }).catch(complain);
};
$("scrub").onpointerdown = () => (scrubbing = true);
addEventListener("pointerup", () => (scrubbing = false));
$("detector").onsubmit = (event) => {
  event.preventDefault();
  command("settings", Object.fromEntries(new FormData(event.target))).then(() => $("settings").close(), complain);
};
$("cast").onchange = async () => {
  const [file] = $("cast").files;
  const sent = post("cast", "application/octet-stream", file, { name: file.name });
  // The server hangs up on a file that is too large, which fetch reports as a TypeError.
  const cut = new Error("The upload was cut off. Is the file over the size limit, or the console stopped?");
  await sent.then(() => $("settings").close(), (error) => complain(error instanceof TypeError ? cut : error));
  $("cast").value = "";
};
setNight(localStorage.night === "true");

for (;;) {
  const began = performance.now();
  try {
    view = await get("view", { after: view?.version ?? -1, span: $("span").value });
    if (view.chart !== chart) [map.contours, chart] = [await get("chart"), view.chart];
  } catch (error) {
    const why = error.name === "Error" ? error.message : "is it still running?";
    alert(`No answer from the console: ${why} What is shown is old.`, false);
    document.body.classList.add("stale");
    chart = null;
    await sleep(500);
    continue;
  }
  if (document.body.classList.contains("stale")) alert("", false);
  document.body.classList.remove("stale");
  draw();
  if (view.kind === "pair" && held === null && view.wave !== waveKey) {
    waveKey = view.wave;
    loadWave();
  }
  const racing = view.playing && view.speed > 10; // the analysis needs the processor more
  await sleep(began + (document.hidden ? 1000 : racing ? FAST_PACE : PACE) - performance.now());
}
