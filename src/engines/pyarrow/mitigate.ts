import type { Mitigation } from "../../core/incident.js";

export function mitigate(): Mitigation {
  return {
    setting: null,
    advice:
      "PyArrow has no switch. Read without filters, and filter afterwards: pq.read_table(path).filter(pq.filters_to_expression(filters)).",
  };
}
