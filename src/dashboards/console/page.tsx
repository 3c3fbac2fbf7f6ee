import type { Context } from "hono";
import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import { DASHBOARDS } from "../panels/dashboards.js";
import { linkTo, type View } from "./view.js";

const TABS = [...DASHBOARDS.map(({ title, path }) => ({ title, path })), { title: "Row groups", path: "/row-groups" }];

interface PageProps {
  title: string;
  /** The path of the tab that it belongs under. */
  tab?: string;
  /** Carried along by the tabs. */
  view?: View;
  /** More modules from `browser/`, such as `timeline`. They may use the global `Plot`. */
  scripts?: string[];
  children: Child;
}

export function renderPage(context: Context, page: PageProps): Response | Promise<Response> {
  const { title, tab, view = {}, scripts = [], children } = page;
  const libraries = scripts.length > 0 ? ["d3", "plot"] : [];
  return context.html(
    <>
      {raw("<!doctype html>")}
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>{`${title} · prunewatch`}</title>
          <link rel="icon" href={asset("icon.svg")} />
          <link rel="stylesheet" href={asset("console.css")} />
          <script type="module" blocking="render" src={asset("controls.js")} />
          {libraries.map((name) => (
            <script defer src={`/assets/${name}.js`} />
          ))}
          {scripts.map((name) => (
            <script type="module" src={asset(`${name}.js`)} />
          ))}
        </head>
        <body>
          <header class="top">
            <a class="brand" href="/">
              <img src={asset("icon.svg")} alt="" width="22" height="22" />
              prunewatch
            </a>
            <nav aria-label="Dashboards">
              {TABS.map(({ title, path }) => (
                <a href={linkTo(path, { ...view, query: undefined })} aria-current={path === tab ? "page" : undefined}>
                  {title}
                </a>
              ))}
            </nav>
            <button
              type="button"
              id="theme"
              class="quiet"
              aria-label="Switch between light and dark"
              title="Light or dark"
            >
              <span aria-hidden="true" />
            </button>
          </header>
          <main>{children}</main>
        </body>
      </html>
    </>,
  );
}

const asset = (name: string): string => `/assets/dashboards/console/browser/${name}`;
