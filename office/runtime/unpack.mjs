// Installs what ./pinned.json lists: node unpack.mjs NPM_CLI [npm options]. Prints a line for each package.
// It is `npm ci` made from npm's own parts and settings, at a quarter of the CPU time, because it asks the
// registry for no listings and never writes the half of all files that nothing reads. It runs no scripts.
import { mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";

const [npmCli, ...npmOptions] = process.argv.slice(2);
const fromNpm = createRequire(npmCli);
const [Config, pacote, tar] = ["@npmcli/config", "pacote", "tar"].map(fromNpm);
const { pickRegistry } = fromNpm("npm-registry-fetch");

// Type declarations, source maps, and the schema snapshots of Paperclip's own tests.
const UNREAD = /(\.[cm]?[jt]s\.map|\.d\.[cm]?ts|\/migrations\/meta\/\d+_snapshot\.json)$/;
const AT_ONCE = 12;

const config = new Config({
  ...fromNpm("@npmcli/config/lib/definitions"),
  npmPath: dirname(dirname(npmCli)),
  argv: ["node", "npm", ...npmOptions],
});
await config.load();

async function download(name, { version, integrity }) {
  const options = { ...config.flat, integrity };
  const registry = pickRegistry(name, options).replace(/\/$/, "");
  try {
    return await pacote.tarball(`${registry}/${name}/-/${name.split("/").pop()}-${version}.tgz`, options);
  } catch (error) {
    if (error.code !== "E404") throw error;
    return pacote.tarball(`${name}@${version}`, options); // This registry keeps its files elsewhere.
  }
}

async function install([path, entry]) {
  const name = entry.name ?? path.split("node_modules/").pop();
  const tarball = await download(name, entry);
  mkdirSync(path, { recursive: true });
  const filter = (file, { type }) => type.endsWith("File") && !UNREAD.test(file);
  const plainly = { sync: true, strict: true, noMtime: true, preserveOwner: false };
  tar.x({ ...plainly, cwd: path, strip: 1, filter }).end(tarball);
  console.log(`unpacked ${name}`);
}

const waiting = JSON.parse(readFileSync("pinned.json", "utf8"));
try {
  await Promise.all(
    Array.from({ length: AT_ONCE }, async () => {
      while (waiting.length) await install(waiting.shift());
    }),
  );
} catch (error) {
  console.error(`${error.code ?? error.name}: ${error.message}`);
  process.exit(1);
}
