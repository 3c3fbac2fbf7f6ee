import { type DynamicConfigValue, MappingType, type ValueMap } from "@grafana/grafana-foundation-sdk/dashboard";
import type { Column, Unit } from "../panels/panel.js";
import { TONES, type Tone } from "../panels/tones.js";

const COLOURS: Record<Tone, string> = {
  good: "green",
  fair: "blue",
  doubtful: "orange",
  bad: "red",
  neutral: "#8e8e9a",
};

export const STATE_COLOURS = Object.entries(TONES).map(([state, tone]): [string, string] => [state, COLOURS[tone]]);

const UNITS: Partial<Record<Unit, string>> = {
  time: "dateTimeAsIso",
  count: "locale",
  bytes: "bytes",
  share: "percentunit",
  change: "percentunit",
  seconds: "s",
};

export const unitOf = (unit: Unit): string => UNITS[unit] ?? "string";

const STATES: ValueMap = {
  type: MappingType.ValueToText,
  options: Object.fromEntries(STATE_COLOURS.map(([state, color]) => [state, { color }])),
};

export const fixedColour = (fixedColor: string): DynamicConfigValue => ({
  id: "color",
  value: { mode: "fixed", fixedColor },
});

const ALARM: DynamicConfigValue[] = [
  { id: "color", value: { mode: "thresholds" } },
  {
    id: "thresholds",
    value: {
      mode: "absolute",
      steps: [
        { value: null, color: "text" },
        { value: 1, color: COLOURS.bad },
      ],
    },
  },
];

/** The pages that a row links to are the console's. */
export function propertiesOf({ title, unit, link, alarms }: Column, serviceUrl: string): DynamicConfigValue[] {
  const url = link && `${serviceUrl}${link.path}\${__data.fields.${link.key}:percentencode}`;
  return [
    { id: "displayName", value: title },
    { id: "unit", value: unitOf(unit) },
    // Without it, an empty cell would show the message for an empty panel.
    { id: "noValue", value: "–" },
    ...(alarms ? ALARM : [fixedColour("text")]),
    ...(unit === "state"
      ? [
          { id: "mappings", value: [STATES] },
          { id: "custom.cellOptions", value: { type: "color-text" } },
        ]
      : []),
    ...(url ? [{ id: "links", value: [{ title: "Open in the console", url, targetBlank: true }] }] : []),
  ];
}
