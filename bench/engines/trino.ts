import { PRUNING_OFF } from "../../dist/engines/trino/switches.js";
import { startTrino, trinoQuery } from "../../test/support/trino.js";
import type { Contender } from "./contender.js";

export async function trino(): Promise<Contender> {
  const { url, stop } = await startTrino();
  await trinoQuery(
    url,
    `CREATE TABLE hive.test.events AS SELECT 10000 * high + low AS id, low % 100 AS tenant
      FROM UNNEST(sequence(0, 1999)) AS a (high), UNNEST(sequence(0, 9999)) AS b (low)`,
  );
  const sql = "SELECT id, tenant FROM hive.test.events WHERE id BETWEEN 2000000 AND 2000999";
  const off = {
    "X-Trino-Session": Object.entries(PRUNING_OFF)
      .map((pair) => pair.join("="))
      .join(),
  };
  return {
    source: { engine: "trino", url },
    sql,
    bare: () => trinoQuery(url, sql).then(() => trinoQuery(url, sql, off)),
    stop,
  };
}
