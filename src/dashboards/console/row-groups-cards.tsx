import type { JSX } from "hono/jsx/jsx-runtime";
import { count, formatBytes, formatNumber } from "../../core/format.js";
import type { Inspection, LayoutReport, Picture, PredicateReport } from "../../core/layout.js";
import type { Column } from "../panels/panel.js";
import { Stats } from "./panel-card.js";
import { Badge, Card, Empty } from "./parts.js";
import { Table } from "./table.js";

const FATES: Column[] = [
  { name: "groups_skipped", title: "Skipped", unit: "count" },
  { name: "groups_read_with_matches", title: "Read, with matches", unit: "count" },
  { name: "groups_read_for_nothing", title: "Read for nothing", unit: "count" },
  { name: "groups_skipped_with_matches", title: "Skipped, with matches", unit: "count", alarms: true },
  { name: "rows_read", title: "Rows read", unit: "count" },
  { name: "rows_matching", title: "Rows that match", unit: "count" },
];

const FILTERS: Column[] = [
  { name: "sql", title: "Filter", unit: "code" },
  { name: "rows_surviving", title: "Rows left", unit: "count" },
  { name: "groups_read", title: "Groups read alone", unit: "count" },
  { name: "why", title: "Why it does not skip more", unit: "text" },
];

const COLUMNS: Column[] = [
  { name: "name", title: "Column", unit: "code" },
  { name: "type", title: "Type", unit: "text" },
  { name: "share", title: "Share of bytes", unit: "share" },
  { name: "lookup_share", title: "A lookup reads", unit: "share" },
  { name: "widened_groups", title: "Widened groups", unit: "count" },
  { name: "with_statistics", title: "With statistics", unit: "count" },
  { name: "with_page_index", title: "With a page index", unit: "count" },
  { name: "with_bloom_filter", title: "With a bloom filter", unit: "count" },
];

export function LayoutCards({ report, picture }: Inspection): JSX.Element {
  const { where, columns } = report;
  return (
    <div class="grid">
      {where && <Outcome where={where} />}
      <Card title="Bounds of each row group" description={describe(report, picture)}>
        {picture?.boxes.length ? (
          <div class="boxes" data-boxes={JSON.stringify(picture)} />
        ) : (
          <Empty>No row group has bounds to draw on these columns.</Empty>
        )}
      </Card>
      {where && (
        <Card
          id="filters"
          title="Filters"
          description="The rows left are those of the groups read that pass this filter and all above it."
        >
          <Table
            columns={FILTERS}
            rows={where.filters.map(({ why_not_pruned, ...filter }) => ({
              ...filter,
              why: why_not_pruned.map(({ detail }) => detail).join(" ") || null,
            }))}
          />
        </Card>
      )}
      <Card
        title="Columns"
        description="A lookup of one value reads few groups of a sorted column, and all of a shuffled one. The counts are of row groups."
      >
        <Table columns={COLUMNS} rows={columns.map(({ widened, ...column }) => column)} />
      </Card>
    </div>
  );
}

function Outcome({ where }: { where: PredicateReport }): JSX.Element {
  const { groups_read, groups_considered, detail, verdict, filters, wrongly_skipped, ...counts } = where;
  const title = `DuckDB reads ${formatNumber(groups_read)} of ${count(groups_considered, "row group")}`;
  return (
    <Card title={title} description={detail} action={<Badge state={verdict} />}>
      <Stats columns={FATES} row={counts} />
    </Card>
  );
}

function describe({ rows, row_groups, files, bytes, unreadable, where }: LayoutReport, picture?: Picture): string {
  const { without_bounds = 0, left_out = 0, regions = [] } = picture ?? {};
  return [
    `${count(rows, "row")} in ${count(row_groups, "row group")} and ${count(files, "file")}, ${formatBytes(bytes)}.`,
    without_bounds > 0 && `Not drawn, for lack of bounds: ${count(without_bounds, "group")}.`,
    left_out > 0 && `An even sample is drawn, without ${count(left_out, "group")}.`,
    unreadable.length > 0 && `${count(unreadable.length, "file")} could not be read.`,
    where && regions.length === 0 && "The predicate has no outline on these two columns.",
  ]
    .filter(Boolean)
    .join(" ");
}
