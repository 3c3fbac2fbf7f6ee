import { UsageError } from "../../core/errors.js";
import type { LayoutLabel } from "../../store/layout-labels.js";
import { fetchReport } from "../api-client.js";
import { ExitCode } from "../exit-code.js";
import { report, table } from "../output.js";

interface LabelOptions {
  url: string;
  source?: string;
  table?: string;
  json?: boolean;
}

type Labels = { labels: (Omit<LayoutLabel, "since"> & { since: string })[] };

export async function label(layout_version: string | undefined, options: LabelOptions): Promise<number> {
  const { url, source, table: name } = options;
  if (layout_version !== undefined && !(source && name)) throw new UsageError("A label needs --source and --table.");
  const body = layout_version === undefined ? undefined : { source, table: name, layout_version };
  const found = await fetchReport<Labels>(url, "/api/labels", "labels", { body });
  const labels = found.labels.filter(
    (each) =>
      (source ?? each.source) === each.source &&
      (name ?? each.table_name).toLowerCase() === each.table_name.toLowerCase(),
  );
  const rows = labels.map((each) => [each.source, each.table_name, each.layout_version, each.since, each.given_by]);
  report({ labels }, options, () =>
    rows.length > 0 ? table([["source", "table", "layout version", "since", "given by"], ...rows]) : ["No labels."],
  );
  return ExitCode.ok;
}
