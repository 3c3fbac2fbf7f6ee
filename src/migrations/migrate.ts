import { type Kysely, type Migration, Migrator, sql } from "kysely";
import { messageOf, UsageError } from "../core/errors.js";
import * as spansAndVerdicts from "./0001-spans-and-verdicts.js";
import * as auditAndCoverage from "./0002-audit-and-coverage.js";
import * as incidents from "./0003-incidents.js";
import * as views from "./0004-views.js";
import * as alerts from "./0005-alerts.js";
import * as backfills from "./0006-backfills.js";
import * as rollups from "./0007-rollups.js";
import * as sums from "./0008-sums.js";
import * as reruns from "./0009-reruns.js";

const MIGRATIONS: Record<string, Migration> = {
  "0001-spans-and-verdicts": fromStatements(spansAndVerdicts.statements),
  "0002-audit-and-coverage": fromStatements(auditAndCoverage.statements),
  "0003-incidents": fromStatements(incidents.statements),
  "0004-views": fromStatements(views.statements),
  "0005-alerts": fromStatements(alerts.statements),
  "0006-backfills": fromStatements(backfills.statements),
  "0007-rollups": fromStatements(rollups.statements),
  "0008-sums": fromStatements(sums.statements),
  "0009-reruns": fromStatements(reruns.statements),
};

/** Brings the store up to date under a lock, and gives the names of the migrations that it ran. */
export async function migrate<Schema>(db: Kysely<Schema>): Promise<string[]> {
  const provider = { getMigrations: async () => MIGRATIONS };
  const migrator = new Migrator({ db, provider, migrationTableSchema: "prunewatch" });
  const { error, results = [] } = await migrator.migrateToLatest();
  if (/previously executed migration .* is missing/.test(messageOf(error))) {
    throw new UsageError("The store was written by a newer prunewatch. Upgrade this one, or use another store.");
  }
  if (error) throw error;
  return results.map(({ migrationName }) => migrationName);
}

function fromStatements(statements: string[]): Migration {
  return {
    async up(db) {
      for (const statement of statements) await sql.raw(statement).execute(db);
    },
  };
}
