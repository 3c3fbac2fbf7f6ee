import type { JSX } from "hono/jsx/jsx-runtime";
import type { Incident } from "../../core/incident.js";
import { MAX_NOTE_LENGTH } from "../incident-actions.js";
import { Card, Time } from "./parts.js";

const SILENCES = { "1h": "for an hour", "4h": "for 4 hours", "1d": "for a day", "7d": "for a week" };

export function History({ events, width }: Pick<Incident, "events"> & { width: "half" | "full" }): JSX.Element {
  return (
    <Card id="history" title="History" width={width}>
      <ol class="history">
        {events.map(({ at, kind, actor, note }) => (
          <li>
            <strong>{kind}</strong>
            {actor && ` by ${actor}`} <Time at={at} />
            {note && <p>{note}</p>}
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function MuteForm({ id, state, asksName }: Pick<Incident, "id" | "state"> & { asksName: boolean }): JSX.Element {
  const description = "Acknowledging stops its alerts until it gets worse, and silencing for a time.";
  return (
    <Card title="Respond" description={description} width="half">
      <form class="mute" method="post" action={`/incidents/${id}`}>
        <label>
          Note
          <textarea name="note" required rows={2} maxlength={MAX_NOTE_LENGTH} />
        </label>
        {asksName && (
          <label>
            Your name
            <input name="by" required maxlength={200} autocomplete="name" />
          </label>
        )}
        <div class="buttons">
          <button type="submit" name="kind" value="acknowledged" class="primary">
            Acknowledge
          </button>
          <button type="submit" name="kind" value="silenced">
            Silence
          </button>
          <select name="for" aria-label="How long to silence it">
            {Object.entries(SILENCES).map(([value, title]) => (
              <option value={value} selected={value === "4h"}>
                {title}
              </option>
            ))}
          </select>
          {state !== "open" && (
            <button type="submit" name="kind" value="unmuted">
              Unmute
            </button>
          )}
        </div>
      </form>
    </Card>
  );
}
