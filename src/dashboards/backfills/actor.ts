import type { Actor } from "../../core/backfill.js";
import { visiblePartOf } from "../../core/text.js";
import { SERVICE, UNNAMED } from "../../store/backfills/ledger.js";
import { typedText } from "../caller.js";

/** Letter case, spacing and characters that cannot be seen do not make another person. */
export const plain = (name: string): string => visiblePartOf(name.normalize("NFKC").toLowerCase());

const namesOf = ({ name, stated }: Actor): string[] => [name, stated ?? name].map(plain);

export const isSame = (one: Actor, other: Actor): boolean => namesOf(one).some((name) => namesOf(other).includes(name));

export const by = typedText(200)
  .refine(
    (name) => [SERVICE, UNNAMED].every((own) => plain(own.name) !== plain(name)),
    "is a name that the ledger keeps for itself",
  )
  .optional();
