// Makes the one page. Usage: node assemble.js GENERATED.js GENERATED.wasm OUT.html
"use strict";
const fs = require("fs");
const zlib = require("zlib");

const [generated, wasm, output] = process.argv.slice(2);
const own = (name) => fs.readFileSync(`${__dirname}/${name}`, "utf8");
const parts = {
  wasm: zlib.gzipSync(fs.readFileSync(wasm), {level: 9}).toString("base64"),
  worker: fs.readFileSync(generated, "utf8") + own("worker.js"),
  page: own("page.js"),
};
if (Object.values(parts).some((text) => /<\/script|<!--/i.test(text))) throw new Error("a part would end its script element");
fs.writeFileSync(output, own("page.html").replace(/@(wasm|worker|page)@/g, (_, name) => parts[name]));
