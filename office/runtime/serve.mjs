// Runs Paperclip's server for office: node serve.mjs MODULES SECRETS_FILE OWNER_EMAIL PORT_FILE
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [modules, secretsFile, email, portFile] = process.argv.slice(2);
const load = (path) => import(pathToFileURL(`${modules}/@paperclipai/${path}`));

// The owner is made here and not over HTTP, so that sign-up is never open, not even on the first start.
async function createOwner(database, config, password) {
  const { createBetterAuthInstance } = await load("server/dist/auth/better-auth.js");
  const auth = createBetterAuthInstance(database, { ...config, authDisableSignUp: false }, []);
  const { internalAdapter } = await auth.$context;
  const known = await internalAdapter.findUserByEmail(email, { includeAccounts: true });
  if (!known?.accounts.length) {
    // A kill can fall between the user and its password.
    if (known) await internalAdapter.deleteUser(known.user.id);
    await auth.api.signUpEmail({ body: { name: "Owner", email, password } });
  }
}

// Paperclip leaves a run alone while another server's lease on it lasts, and then shows it as running for
// minutes. No other server has this database, so every lease is a dead one's.
async function endLeases(sql) {
  try {
    await sql`update heartbeat_runs set controller_lease_expires_at = now() where status = 'running'`;
  } catch (error) {
    const notMigratedYet = ["42P01", "42703"].includes(error.code);
    if (!notMigratedYet) throw error;
  }
}

try {
  const { startServer } = await load("server/dist/index.js");
  const config = (await load("server/dist/config.js")).loadConfig();
  const database = (await load("db/dist/index.js")).createDb(config.databaseUrl);
  await endLeases(database.$client);
  const started = await startServer();
  const secrets = JSON.parse(readFileSync(secretsFile, "utf8"));
  if (!secrets.token) await createOwner(database, config, secrets.owner_password);
  await database.$client.end();
  // Paperclip moves on to the next port when its own was taken meanwhile.
  writeFileSync(`${portFile}.new`, String(started.listenPort));
  renameSync(`${portFile}.new`, portFile);
} catch (error) {
  console.error(error?.stack ?? error);
  console.error(`Paperclip could not start: ${error?.cause?.message ?? error?.message ?? error}`);
  process.exit(1);
}
