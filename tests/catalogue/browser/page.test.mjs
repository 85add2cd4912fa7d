import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

/** Opens a page offline, and fails if it logs an error or asks for anything but itself. */
async function visit(name, options, look) {
  const context = await browser.newContext({
    viewport: { width: 1200, height: 860 },
    offline: true,
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const url = pathToFileURL(`${name}.html`).href;
  const trouble = [];
  page.on("request", (request) => request.url() === url || trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  await page.goto(url);
  assert.deepEqual(trouble, []);
  await look(page);
  assert.deepEqual(trouble, []);
  await context.close();
}

const unfold = (page) => page.$$eval("details", (all) => all.forEach((one) => (one.open = true)));
const shown = (page) => page.locator("article:visible h2").allTextContents();
const width = (page) => page.evaluate(() => document.documentElement.scrollWidth);

for (const colorScheme of ["light", "dark"]) {
  test(`${colorScheme}: has its colours, and meets WCAG AA`, () =>
    visit("shop", { colorScheme }, async (page) => {
      await page.screenshot({ path: `${colorScheme}-top.png` });
      await page.screenshot({ path: `${colorScheme}.png`, fullPage: true });
      const colour = await page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
      assert.equal(Number(colour.match(/\d+/)[0]) < 128, colorScheme === "dark");
      await unfold(page);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate("axe.run({ runOnly: ['wcag2a', 'wcag2aa'] })");
      assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), []);
    }));
}

test("nothing is wider than a phone", async () => {
  for (const name of ["shop", "hostile"]) {
    await visit(name, PHONE, async (page) => {
      if (name === "shop") await page.screenshot({ path: "phone.png", fullPage: true });
      await unfold(page);
      assert.equal(await width(page), PHONE.viewport.width);
    });
  }
});

test("each block of text has its own direction", () =>
  visit("shop", {}, async (page) => {
    const direction = (selector) => page.$eval(selector, (one) => getComputedStyle(one).direction);
    assert.equal(await direction("#tool-find_branch .prose p"), "rtl");
    assert.equal(await direction("#tool-find_branch .prose ul"), "rtl");
    assert.equal(await direction("#tool-find_branch .prose code"), "ltr");
    assert.equal(await direction("#tool-find_branch pre"), "ltr");
    assert.equal(await direction("#tool-refund_order .prose p"), "ltr");
  }));

test("hostile text is shown, and does nothing even without the content policy", async () => {
  for (const bypassCSP of [false, true]) {
    await visit("hostile", { bypassCSP }, async (page) => {
      await page.screenshot({ path: "hostile.png" });
      assert.equal(await page.evaluate("window.hacked"), undefined);
      assert.equal(await page.title(), "<script>window.hacked = 1</script>");
      assert.match(await page.innerText("#tool-sly_1 .prose"), /<img src=x onerror=/);
      assert.equal(await page.locator("script, style").count(), 2);
      assert.equal(await page.locator("img, svg, [onclick], a:not([href^='#tool-'])").count(), 0);
      assert.equal(await page.locator("main > article:visible").count(), 17);
    });
  }
});

test("search looks at names, descriptions, fields and effects", () =>
  visit("shop", {}, async (page) => {
    await page.keyboard.press("/");
    await page.keyboard.type("IBAN");
    assert.deepEqual(await shown(page), ["refund_order"]);
    assert.deepEqual(await page.locator("nav li:visible").allTextContents(), ["refund_order"]);
    assert.equal(await page.innerText("#count"), "1 of 3 tools");
    for (const [query, names] of [
      ["read-only orders", ["search_orders"]],
      ["סְנִיף", ["find_branch"]],
      ["", ["refund_order", "search_orders", "find_branch"]],
      ["input_schema", []],
    ]) {
      await page.fill("#search", query);
      assert.deepEqual(await shown(page), names);
      assert.equal(await page.isVisible("#nothing"), names.length === 0);
    }
  }));

test("the button copies the JSON, or selects it where there is no clipboard", () =>
  visit("shop", {}, async (page) => {
    const details = page.locator("#tool-refund_order details").first();
    await details.locator("summary").click();
    await details.getByRole("button").click();
    const copied = () => navigator.clipboard.readText();
    await details.getByText("Copied").waitFor();
    const { name, strict } = JSON.parse(await page.evaluate(copied));
    assert.deepEqual([name, strict], ["refund_order", true]);
    await page.screenshot({ path: "json.png" });

    await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
    await details.getByRole("button").click();
    assert.equal(JSON.parse(await page.evaluate(() => String(getSelection()))).name, name);
  }));

test("without scripts everything can be read, and no dead control shows", () =>
  visit("shop", { javaScriptEnabled: false }, async (page) => {
    assert.equal((await shown(page)).length, 3);
    assert.equal(await page.locator("input:visible, button:visible").count(), 0);
  }));

test("a thousand tools can be searched", () =>
  visit("large", {}, async (page) => {
    await page.fill("#search", "depot999");
    assert.deepEqual(await shown(page), ["ship_parcel999"]);
  }));
