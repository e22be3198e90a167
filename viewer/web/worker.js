// Runs the viewer. It follows the code that Emscripten generates, in one script.
"use strict";

const FOLDER = "/reports";
let viewer = null;
let canvas = null;
let timer = null;
let frameAsked = false;
let dropCount = 0;

function call(name, ...values) {
  return viewer.ccall(name, "number", values.map((value) => typeof value), values);
}

function store(path, bytes) {
  const whole = `${FOLDER}/${path}`;
  viewer.FS.mkdirTree(whole.slice(0, whole.lastIndexOf("/")));
  viewer.FS.writeFile(whole, bytes, {canOwn: true});
}

function askForTurn() {
  clearTimeout(timer);
  if (frameAsked) return;
  frameAsked = true;
  requestAnimationFrame(() => {
    frameAsked = false;
    const seconds = call("take_turn");
    if (seconds === 0) askForTurn();
    if (seconds > 0) timer = setTimeout(askForTurn, seconds * 1000);
  });
}

function decode(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// The settings are a file to the viewer, and text to the page.
const tellPage = postMessage.bind(self);
self.postMessage = (message) => {
  if (message.type === "settings") message.text = viewer.FS.readFile("/settings", {encoding: "utf8"});
  tellPage(message);
};

const handlers = {
  async start(message) {
    const unpacked = new Blob([decode(message.wasm)]).stream().pipeThrough(new DecompressionStream("gzip"));
    const wasm = await new Response(unpacked).arrayBuffer();
    viewer = await createViewer({wasmBinary: wasm, locateFile: (name) => name});
    canvas = message.canvas;
    const context = viewer.GL.createContext(canvas, {majorVersion: 2, alpha: false, antialias: false});
    if (!context) throw new Error("this browser gives a worker no WebGL 2. Use a newer one, or turn graphics acceleration on");
    viewer.GL.makeContextCurrent(context);
    canvas.addEventListener("webglcontextlost", () =>
      postMessage({type: "failure", text: "the browser has taken the graphics context away. Reload the page"}));
    const start = JSON.parse(message.start);
    viewer.FS.mkdir(FOLDER);
    viewer.FS.chdir(FOLDER);
    viewer.FS.writeFile("/settings", message.settings);
    for (const [path, base64] of Object.entries(start.files)) store(path, decode(base64));
    viewer.callMain(start.arguments);
    if (message.mac) call("use_command_key");
  },

  resize({width, height, ratio}) {
    Object.assign(canvas, {width, height});
    call("set_size", width, height, ratio);
  },

  input({calls}) {
    for (const words of calls) call(...words);
  },

  // With `folder`, the files are the ranks of one job.
  async open({files, folder, baseline}) {
    const base = `opened ${++dropCount}`;
    for (const file of files) {
      if (file.size >= 2 ** 31) {
        postMessage({type: "notice", text: `${file.name} is too large for a browser. Narrow it: kerf-view --html part.html --from 10s --to 20s FILE`});
        return;
      }
      const path = [base, folder, file.name].filter(Boolean).join("/");
      store(path, new Uint8Array(await file.arrayBuffer()));
      if (!folder) call("open_path", path, Number(baseline));
    }
    if (folder && files.length > 0) call("open_path", `${base}/${folder}`, Number(baseline));
  },
};

let queue = Promise.resolve();
let failed = false;
onmessage = ({data}) => {
  queue = queue.then(async () => {
    if (failed) return;
    if (data.type === "read") return call("read_screen");
    try {
      await handlers[data.type](data);
      if (data.type !== "start") askForTurn();
    } catch (error) {
      failed = data.type === "start";
      postMessage({type: failed ? "failure" : "notice", text: String(error.message ?? error)});
    }
  });
};
