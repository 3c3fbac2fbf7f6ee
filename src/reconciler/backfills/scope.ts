import type { ColumnTypes, Placement } from "../../engines/content-reader.js";
import type { Neighbour } from "../../store/backfills/schema.js";
import type { ListedFile } from "./child/list.js";
import { type Desk, LISTING_SECONDS } from "./desk.js";

type Partitioned = Pick<ListedFile, "partition" | "values">;

/** Which partitions a backfill may change, as far as their values tell. */
export interface Scope {
  placementOf(file: Pick<ListedFile, "partition">): Placement;
  /** The overlapping backfills that take a partition which lies outside this one. Undefined if it was not placed. */
  sharedWith(file: Pick<ListedFile, "partition">): string[] | undefined;
}

export async function scopeOf(
  desk: Desk,
  files: Partitioned[],
  types: ColumnTypes,
  predicate: string | null,
  neighbours: Neighbour[] = [],
): Promise<Scope> {
  const partitions = new Map(files.map(({ partition, values }) => [partition, values]));
  const place = async (text: string): Promise<Map<string, Placement | undefined>> => {
    const placements = await desk.run("place", LISTING_SECONDS, desk.reader(types), text, [...partitions.values()]);
    return new Map([...partitions.keys()].map((partition, index) => [partition, placements[index]]));
  };
  const own = predicate === null ? undefined : await place(predicate);
  const shared = new Map([...partitions.keys()].map((partition): [string, string[]] => [partition, []]));
  for (const neighbour of neighbours) {
    for (const [partition, placement] of await place(neighbour.predicate)) {
      if (placement !== "outside" && own?.get(partition) === "outside") shared.get(partition)?.push(neighbour.id);
    }
  }
  return {
    placementOf: ({ partition }) => own?.get(partition) ?? "inside",
    sharedWith: ({ partition }) => shared.get(partition),
  };
}
