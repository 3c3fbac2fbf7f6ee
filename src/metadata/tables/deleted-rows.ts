import type { DataFile } from "../files/table.js";
import { readDeletionVector } from "./deletion-vector.js";

/** The numbers of the rows that the table has deleted by their position in a file. */
export async function deletedRows({ deletes }: DataFile): Promise<number[]> {
  return deletes?.vector ? readDeletionVector(deletes.vector) : [];
}
