const quote = (text) => `'${text.replaceAll("'", "''")}'`;

/**
 * What Grafana sends to Postgres. The browser fills in variables (`SqlDatasource.interpolateVariable`), where a custom
 * All value goes in as it is. Then the server expands macros (`macros.go`), with no regard for quotes.
 */
export function expand(sql, variables, chosen, { from, to, bucketSeconds }) {
  return sql
    .replace(/\$(\w+)/g, (written, name) => {
      const variable = variables.find((variable) => variable.name === name);
      if (!variable) return written;
      if (chosen[name] === undefined) return variable.allValue;
      const values = [chosen[name]].flat().map(quote).join(",");
      return variable.multi || variable.includeAll ? values : values.slice(1, -1);
    })
    .replaceAll("$__interval_ms", String(bucketSeconds * 1000))
    .replace(/\$(\w+)\(([^)]*)\)/g, (_, macro, column) => {
      if (macro === "__timeFrom" || macro === "__timeTo")
        return quote((macro === "__timeTo" ? to : from).toISOString());
      if (macro !== "__timeFilter") throw new Error(`unknown macro ${macro}`);
      return `${column.split(",")[0].trim()} BETWEEN '${from.toISOString()}' AND '${to.toISOString()}'`;
    });
}
