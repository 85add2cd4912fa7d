// @ts-check
// Search and copying. Without scripts the page reads the same, less these controls.

const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const count = /** @type {HTMLElement} */ (document.getElementById("count"));
const models = /** @type {HTMLElement} */ (document.getElementById("models"));
const nothing = /** @type {HTMLElement} */ (document.getElementById("nothing"));
const total = count.textContent;

/** Ignores case, accents and vowel marks. @param {string} text */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

const links = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("nav li"));
const tools = Array.from(document.querySelectorAll("article"), (article, index) => {
  const parts = Array.from(article.querySelectorAll("[data-searched]"), (part) => part.textContent);
  return { article, link: links[index], text: fold(parts.join(" ")) };
});

function filter() {
  const words = fold(search.value).split(/\s+/).filter(Boolean);
  let shown = 0;
  for (const { article, link, text } of tools) {
    const matches = words.every((word) => text.includes(word));
    article.hidden = link.hidden = !matches;
    shown += Number(matches);
  }
  count.textContent = words.length ? `${shown} of ${total}` : total;
  models.hidden = words.length > 0;
  nothing.hidden = shown > 0 || !words.length;
}

/** @param {HTMLButtonElement} button */
async function copy(button) {
  const json = /** @type {HTMLElement} */ (button.nextElementSibling);
  try {
    await navigator.clipboard.writeText(json.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Pages served over plain HTTP have no clipboard.
    getSelection()?.selectAllChildren(json);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

search.hidden = false;
search.addEventListener("input", filter);
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
for (const button of document.querySelectorAll("button")) {
  button.hidden = false;
  button.addEventListener("click", () => copy(button));
}
