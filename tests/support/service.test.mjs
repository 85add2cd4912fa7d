import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/** The service on a new database, with no key so that the scripted model answers, and its page. */
async function open(t, options = {}) {
  const folder = mkdtempSync(join(tmpdir(), "support-"));
  let child;
  const start = async (port) => {
    const flags = ["--port", port, "--database", join(folder, "shop.db")];
    child = spawn(process.env.SERVICE, flags, { env: {}, stdio: ["ignore", "pipe", "ignore"] });
    const [line] = await once(createInterface(child.stdout), "line");
    return new URL(line.replace("Open ", ""));
  };
  const kill = () => (child.kill("SIGKILL"), once(child, "exit"));
  const url = await start("0");
  t.after(() => kill().then(() => rmSync(folder, { recursive: true })));

  const page = await browser.newPage({ viewport: { width: 900, height: 640 }, baseURL: url.href, ...options });
  page.setDefaultTimeout(120_000);
  await page.goto("/");
  await idle(page);
  return { page, url, restart: () => kill().then(() => start(url.port)) };
}

const idle = (page) => page.locator("#log[aria-busy=false]").waitFor();
const answer = (page) => page.locator(".text").last().textContent();
const button = (page, name) => page.getByRole("button", { name });

async function ask(page, text) {
  await page.fill("#text", text);
  await button(page, "Send").click();
  await idle(page);
  return answer(page);
}

/** Makes requests as a customer, the way the page does. */
async function client(page, name) {
  const headers = { "content-type": "application/json" };
  const post = (path, body) => page.request.post(path, { headers, data: JSON.stringify(body) });
  headers.authorization = `Bearer ${await (await post("/sessions", name)).json()}`;
  return { post, get: (path) => page.request.get(path, { headers }) };
}

async function pendingCall(customer) {
  const [id] = await (await customer.get("/chats")).json();
  const updates = await (await customer.get(`/chats/${id}`)).json();
  return { chat: `/chats/${id}`, choice: { call: updates.at(-1).value, approve: true } };
}

test("a refund waits across a restart, and a double click makes it once", async (t) => {
  const { page, url, restart } = await open(t);
  assert.equal(url.hostname, "127.0.0.1");
  assert.equal(await ask(page, "Is the tent in stock?"), "Trail tent: 12 in stock.");
  await ask(page, "Refund $20 for my stove");
  await restart();
  await page.reload();
  await page.getByText("Refund $20.00 for order 1002?").waitFor();
  await page.screenshot({ path: "support.png" });

  await button(page, "Approve").dblclick();
  await idle(page);
  assert.equal(await answer(page), "Refunded $20.00 for order 1002.");
  assert.match(await ask(page, "My stove order?"), /\$59 paid, \$20 refunded/);
});

test("of many approvals sent at once, one refunds", async (t) => {
  const { page } = await open(t);
  await ask(page, "Refund $5 for my stove");
  const dana = await client(page, "Dana");
  const { chat, choice } = await pendingCall(dana);
  const replies = await Promise.all(Array.from({ length: 8 }, () => dana.post(`${chat}/decisions`, choice)));
  const bodies = await Promise.all(replies.map((reply) => reply.text()));
  assert.equal(bodies.filter((body) => body.includes("Refunded")).length, 1);

  await button(page, "Approve").click();
  await idle(page);
  assert.equal(await page.textContent("#error"), "This has already been decided.");
  assert.match(await ask(page, "My stove order?"), /\$5 refunded/);
});

test("a denied refund is not made", async (t) => {
  const { page } = await open(t);
  await ask(page, "Refund my tent");
  await button(page, "Deny").click();
  await idle(page);
  assert.match(await answer(page), /No refund was made/);
  assert.match(await ask(page, "My tent order?"), /\$0 refunded/);
});

test("nobody can see or decide another's run, or approve other arguments", async (t) => {
  const { page } = await open(t);
  await ask(page, "Refund $20 for my stove");
  const [dana, omar] = [await client(page, "Dana"), await client(page, "Omar")];
  const { chat, choice } = await pendingCall(dana);
  const raised = { ...choice, call: { ...choice.call, arguments: choice.call.arguments.replace("2000", "5900") } };
  const refusals = [
    await omar.get(chat),
    await omar.post(`${chat}/decisions`, choice),
    await omar.post(`${chat}/messages`, "Hello"),
    await page.request.get(chat),
    await page.request.get("/", { headers: { host: "shop.example" } }),
    await dana.post(`${chat}/decisions`, raised),
  ];
  assert.deepEqual(refusals.map((reply) => reply.status()), [404, 404, 404, 401, 403, 409]);
  assert.deepEqual(await pendingCall(dana), { chat, choice });

  await page.selectOption("#customer", "Omar");
  await idle(page);
  assert.equal(await page.textContent("#log"), "");
  assert.equal(await ask(page, "Refund order 1002"), "Order 1003, Down jacket: $180 paid, $0 refunded.");
});

for (const colorScheme of ["light", "dark"]) {
  test(`${colorScheme}: text stays text, fits a phone and meets WCAG AA`, async (t) => {
    const { page } = await open(t, { colorScheme, viewport: { width: 360, height: 740 } });
    await ask(page, "Refund my tent <img src=x> שלום");
    assert.equal(await page.textContent(".prompt"), "Refund my tent <img src=x> שלום");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    await page.screenshot({ path: `support-${colorScheme}.png` });
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate("axe.run({ runOnly: ['wcag2a', 'wcag2aa'] })");
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), []);
  });
}
