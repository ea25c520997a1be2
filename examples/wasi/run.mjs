// Runs a WASI program in Node.js, with access to the working directory.
//
//   node run.mjs MODULE [ARGUMENT...]
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
const wasi = new WASI({
    version: "preview1",
    args,
    env: process.env,
    preopens: { ".": ".", [process.cwd()]: "." },
    returnOnExit: true,
});
const module = new WebAssembly.Module(readFileSync(args[0]));
const instance = new WebAssembly.Instance(module, { wasi_snapshot_preview1: wasi.wasiImport });
process.exitCode = wasi.start(instance);
