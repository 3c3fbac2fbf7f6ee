// The theme switch and the filters. This runs before the first paint, so that a chosen theme does not flash.
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

document.querySelector("#theme")?.addEventListener("click", () => {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
});

for (const form of document.querySelectorAll<HTMLFormElement>("form.filters")) {
  form.addEventListener("change", ({ target }) => {
    const waitsForTimes = target instanceof HTMLSelectElement && target.selectedOptions[0]?.hasAttribute("data-custom");
    if (target instanceof HTMLSelectElement && !waitsForTimes) form.requestSubmit();
  });
  // The URL holds only what was chosen.
  form.addEventListener("formdata", ({ formData }) => {
    const unused = formData.get("range") ? ["from", "to"] : [];
    for (const [name, value] of [...formData]) if (value === "" || unused.includes(name)) formData.delete(name);
  });
}
