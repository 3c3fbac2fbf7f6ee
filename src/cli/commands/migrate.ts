import { migrate as migrateStore } from "../../migrations/migrate.js";
import { openStore } from "../../store/open.js";
import { storeLocation } from "../config/store-location.js";
import { ExitCode } from "../exit-code.js";
import { report } from "../output.js";

export async function migrate(options: { dataDir?: string; json?: boolean }): Promise<number> {
  const store = await openStore(storeLocation(options.dataDir));
  const applied = await migrateStore(store).finally(() => store.destroy());
  report({ applied }, options, () => [...applied.map((name) => `Applied ${name}.`), "The store is up to date."]);
  return ExitCode.ok;
}
