// The page's side: it forwards input to the worker, and does for it what only a page can.
"use strict";

const SETTINGS_KEY = "kerf-view";
const PIXELS_PER_WHEEL_STEP = 100;
const element = (id) => document.getElementById(id);
const canvas = element("canvas");
const mac = /Mac|iPhone|iPad/.test(navigator.platform);

// For scripts that drive the page. read() gives each text on the screen, with its place.
const kerf = {frames: 0, settled: false, read: () => new Promise((resolve) => (readers.push(resolve), send({type: "read"})))};
const readers = [];
window.kerf = kerf;

function show(text, share) {
  element("status").hidden = false;
  element("message").textContent = text;
  element("progress").hidden = share === undefined;
  element("progress").value = share ?? 0;
  element("status").dataset.passing = share !== undefined;
}

// A sandboxed frame has no storage, and throws.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const worker = new Worker(URL.createObjectURL(new Blob([element("worker").textContent], {type: "text/javascript"})));
const send = (message, transfer) => worker.postMessage(message, transfer);
worker.onerror = (event) => show(`The viewer stopped: ${event.message}. If the report is large, narrow it with --from and --to.`);

const handlers = {
  frame({text, more, number}) {
    document.title = text;
    canvas.style.cursor = more;
    ++kerf.frames;
    kerf.settled = number === 1;
    if (element("status").dataset.passing !== "false") element("status").hidden = true;
  },
  progress: ({text, number}) => show(text, number),
  failure: ({text}) => show(`The viewer stopped: ${text}.`),
  notice: ({text}) => show(text),
  settings: ({text}) => withStorage((storage) => storage.setItem(SETTINGS_KEY, text)),
  screen: ({text}) => readers.shift()(JSON.parse(text)),

  choose({number}) {
    const chooser = element("chooser");
    chooser.multiple = number === 0;
    chooser.onchange = () => {
      send({type: "open", files: [...chooser.files], baseline: number === 1});
      chooser.value = "";
    };
    chooser.click();
  },

  download({text, more}) {
    const link = Object.assign(document.createElement("a"), {download: more});
    link.href = URL.createObjectURL(new Blob([text], {type: "text/csv"}));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  },

  // Unlike navigator.clipboard, this works in a notebook's frame and on a plain http page.
  copy({text}) {
    const give = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
    document.addEventListener("copy", give);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", give);
    if (!copied) navigator.clipboard.writeText(text).catch(() => show("The browser did not allow the copy. Export a CSV file instead."));
  },
};
worker.onmessage = ({data}) => handlers[data.type](data);

function start() {
  const offscreen = canvas.transferControlToOffscreen();
  const theme = `theme=${matchMedia("(prefers-color-scheme: light)").matches ? "light" : "dark"}\n`;
  send({
    type: "start",
    canvas: offscreen,
    wasm: element("wasm").textContent,
    start: element("start")?.textContent ?? '{"arguments": [], "files": {}}',
    settings: withStorage((storage) => storage.getItem(SETTINGS_KEY)) ?? theme,
    mac,
  }, [offscreen]);
  for (const id of ["wasm", "start", "worker"]) element(id)?.remove();
}

function resize() {
  const ratio = devicePixelRatio;
  const pixels = (points) => Math.max(Math.round(points * ratio), 1);
  send({type: "resize", width: pixels(canvas.clientWidth), height: pixels(canvas.clientHeight), ratio});
}

// A move to another display changes the ratio, and not the size.
function followRatio() {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", () => (resize(), followRatio()), {once: true});
}

function forward(event, ...calls) {
  const bits = [event.ctrlKey && event.type !== "wheel", event.shiftKey, event.altKey, event.metaKey].reduce((sum, on, i) => sum | on << i, 0);
  send({type: "input", calls: [["set_modifiers", bits], ...calls]});
}

function listenToMouse() {
  const place = (event) => ["move_mouse", event.offsetX, event.offsetY];
  const press = (event, down) => event.button <= 2 && forward(event, place(event), ["press_button", [0, 2, 1][event.button], down]);
  canvas.onpointermove = (event) => forward(event, place(event));
  canvas.onpointerleave = (event) => forward(event, ["lose_mouse"]);
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    element("status").hidden = true;
    press(event, 1);
  };
  canvas.onpointerup = (event) => press(event, 0);
  canvas.onpointercancel = (event) => forward(event, ["press_button", 0, 0]);
  canvas.oncontextmenu = (event) => event.preventDefault();
  // A pinch comes as a wheel with Ctrl, in far smaller steps. Safari has an event of its own.
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = [1, PIXELS_PER_WHEEL_STEP / 3, canvas.clientHeight][event.deltaMode];
    const steps = (delta) => event.ctrlKey ? Math.max(-1, Math.min(1, -delta / 25)) : -delta * pixels / PIXELS_PER_WHEEL_STEP;
    forward(event, place(event), ["turn_wheel", steps(event.deltaX), steps(event.deltaY)]);
  }, {passive: false});
  let pinched = 1;
  canvas.addEventListener("gesturestart", (event) => (event.preventDefault(), pinched = 1));
  canvas.addEventListener("gesturechange", (event) => {
    event.preventDefault();
    forward(event, ["turn_wheel", 0, Math.log(event.scale / pinched) / 0.3]);
    pinched = event.scale;
  });
}

function listenToKeys() {
  const nameOf = (event) => /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : {"/": "Slash", "?": "Slash"}[event.key] ?? event.code;
  onkeydown = (event) => {
    const name = nameOf(event);
    const commanded = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    // With Ctrl, Cmd or Alt, all but copying and editing is the browser's. So are Tab and the function keys past F1.
    if (commanded ? event.altKey || !["a", "c", "x", "z", "Backspace"].includes(name) : /^(Tab|F([2-9]|1\d))$/.test(name)) return forward(event);
    event.preventDefault();
    // macOS reports no release while Cmd is down.
    const calls = commanded ? [["press_key", name, 1], ["press_key", name, 0]] : [["press_key", name, 1]];
    if (!commanded && [...event.key].length === 1) calls.push(["type_text", event.key]);
    forward(event, ...calls);
  };
  onkeyup = (event) => forward(event, ["press_key", nameOf(event), 0], ["press_key", event.code, 0]);
  onfocus = onblur = (event) => send({type: "input", calls: [["set_focus", Number(event.type === "focus")]]});
  document.onpaste = (event) => forward({}, ["type_text", event.clipboardData.getData("text/plain").slice(0, 4096)]);
}

async function filesIn(folder) {
  const reader = folder.createReader();
  const files = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length > 0;) {
    for (const entry of some.filter((one) => one.isFile)) files.push(await new Promise((resolve, reject) => entry.file(resolve, reject)));
  }
  return files;
}

function listenToDrops() {
  ondragover = (event) => event.preventDefault();
  ondrop = (event) => {
    event.preventDefault();
    for (const item of event.dataTransfer.items) {
      const entry = item.webkitGetAsEntry();
      if (entry?.isDirectory) {
        filesIn(entry).then((files) => send({type: "open", files, folder: entry.name, baseline: false}),
                            () => show(`The browser does not let this page read the folder ${entry.name}. Merge it first: kerf-convert FOLDER -o job.kerf`));
      } else if (item.kind === "file") {
        send({type: "open", files: [item.getAsFile()], baseline: false});
      }
    }
  };
}

try {
  start();
  new ResizeObserver(resize).observe(canvas);
  followRatio();
  listenToMouse();
  listenToKeys();
  listenToDrops();
} catch (error) {
  show(`This browser cannot run the viewer: ${error.message}. Use a newer one.`);
}
