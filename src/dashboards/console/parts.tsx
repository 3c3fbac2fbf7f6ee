import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { formatTime } from "../../core/format.js";
import { toneOf } from "../panels/tones.js";

export function Badge({ state }: { state: string }): JSX.Element {
  return <span class={`badge ${toneOf(state) ?? "neutral"}`}>{state.replaceAll("_", " ")}</span>;
}

export function Time({ at }: { at: string | Date }): JSX.Element {
  return <time datetime={new Date(at).toISOString()}>{formatTime(at)}</time>;
}

interface CardProps {
  id?: string;
  title: string;
  description?: string;
  width?: "half" | "full";
  /** A link or button beside the title. */
  action?: Child;
  children: Child;
}

/** A cell of a `div.grid`. */
export function Card({ id, title, description, width = "full", action, children }: CardProps): JSX.Element {
  return (
    <section id={id} class={`card ${width}`}>
      <header>
        <h2>{title}</h2>
        {action}
      </header>
      {description && <p class="note">{description}</p>}
      {children}
    </section>
  );
}

export function Empty({ children }: { children: Child }): JSX.Element {
  return <p class="empty">{children}</p>;
}

/** Text to copy, which one click selects. */
export function Command({ text }: { text: string }): JSX.Element {
  return <pre class="command">{text}</pre>;
}
