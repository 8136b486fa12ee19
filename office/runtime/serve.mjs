// Runs Paperclip's server for office: node serve.mjs MODULES SECRETS_FILE OWNER_EMAIL PORT_FILE
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [modules, secretsFile, email, portFile] = process.argv.slice(2);
const load = (path) => import(pathToFileURL(`${modules}/@paperclipai/${path}`));

// The owner is made here and not over HTTP, so that sign-up is never open, not even on the first start.
async function createOwner(databaseUrl, password) {
  const { createDb } = await load("db/dist/index.js");
  const { loadConfig } = await load("server/dist/config.js");
  const { createBetterAuthInstance } = await load("server/dist/auth/better-auth.js");
  const database = createDb(databaseUrl);
  const auth = createBetterAuthInstance(database, { ...loadConfig(), authDisableSignUp: false }, []);
  const { internalAdapter } = await auth.$context;
  const known = await internalAdapter.findUserByEmail(email, { includeAccounts: true });
  if (!known?.accounts.length) {
    // A kill can fall between the user and its password.
    if (known) await internalAdapter.deleteUser(known.user.id);
    await auth.api.signUpEmail({ body: { name: "Owner", email, password } });
  }
  await database.$client.end();
}

try {
  const { startServer } = await load("server/dist/index.js");
  const started = await startServer();
  const secrets = JSON.parse(readFileSync(secretsFile, "utf8"));
  if (!secrets.token) await createOwner(started.databaseUrl, secrets.owner_password);
  // Paperclip moves on to the next port when its own was taken meanwhile.
  writeFileSync(`${portFile}.new`, String(started.listenPort));
  renameSync(`${portFile}.new`, portFile);
} catch (error) {
  console.error(error?.stack ?? error);
  console.error(`Paperclip could not start: ${error?.cause?.message ?? error?.message ?? error}`);
  process.exit(1);
}
