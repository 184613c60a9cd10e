// @ts-check
// Adds search and copying to pages that are whole without them.

const RESULTS_PER_STEP = 60;

/** Puts this site's own address into the commands. */
function fillInAddress() {
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const site = new URL("../../../", script.src).href.replace(/\/$/, "");
  for (const slot of document.querySelectorAll("[data-site]")) {
    slot.replaceWith(site);
  }
}

/** @param {HTMLButtonElement} button */
function enableCopying(button) {
  const command = /** @type {HTMLElement} */ (button.previousElementSibling);
  button.hidden = false;
  button.addEventListener("click", async () => {
    let outcome = "Copied";
    try {
      await navigator.clipboard.writeText(command.textContent ?? "");
    } catch {
      // Browsers lend their clipboard only to secure pages.
      getSelection()?.selectAllChildren(command);
      outcome = "Selected";
    }
    button.textContent = element("announcement").textContent = outcome;
    setTimeout(() => {
      button.textContent = "Copy";
      element("announcement").textContent = "";
    }, 1500);
  });
}

/**
 * Lower case without accents, so that "sledzenie" finds "Śledzenie".
 * @param {string} text
 */
function fold(text) {
  return text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "").replaceAll("ł", "l");
}

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {HTMLInputElement} input */
function enableSearch(input) {
  const [all, results, more, count] = ["all", "results", "more", "count"].map(element);
  const total = count.textContent;
  const skills = Array.from(all.querySelectorAll("li"), (item) => {
    const [name, description] = Array.from(item.children, (part) => fold(part.textContent ?? ""));
    return { item, name, text: `${name} ${description}` };
  });
  /** @type {typeof skills} */
  let matches = [];

  function showMore() {
    const shown = results.childElementCount;
    const next = matches.slice(shown, shown + RESULTS_PER_STEP);
    results.append(...next.map((skill) => skill.item.cloneNode(true)));
    more.hidden = results.childElementCount === matches.length;
  }

  function search() {
    const words = fold(input.value).split(/\s+/).filter(Boolean);
    const holdsAll = (/** @type {string} */ text) => words.every((word) => text.includes(word));
    const found = words.length > 0 ? skills.filter((skill) => holdsAll(skill.text)) : [];
    const named = found.filter((skill) => holdsAll(skill.name));
    matches = named.concat(found.filter((skill) => !holdsAll(skill.name)));
    results.hidden = words.length === 0;
    all.classList.toggle("away", !results.hidden);
    count.textContent = results.hidden ? total : `${matches.length || "None"} of ${total}`;
    results.replaceChildren();
    showMore();
  }

  input.addEventListener("input", search);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) results.querySelector("a")?.click();
  });
  more.addEventListener("click", showMore);
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && document.activeElement !== input) {
      event.preventDefault();
      input.focus();
    }
  });
  // Going back restores the query, but only after this script has run.
  addEventListener("pageshow", search);
}

fillInAddress();
for (const button of document.querySelectorAll("button[data-copy]")) {
  enableCopying(/** @type {HTMLButtonElement} */ (button));
}
const searchBox = document.querySelector("input");
if (searchBox) enableSearch(searchBox);
