// @ts-check

/**
 * @typedef {{ name: string, arguments: string }} ToolCall
 * @typedef {{ kind: "prompt" | "text" | "call" | "error", value: string }
 *   | { kind: "pending", value: ToolCall } | { kind: "retry" }} Update
 */

const log = /** @type {HTMLElement} */ (document.getElementById("log"));
const error = /** @type {HTMLElement} */ (document.getElementById("error"));
const text = /** @type {HTMLInputElement} */ (document.getElementById("text"));
const customer = /** @type {HTMLSelectElement} */ (document.getElementById("customer"));
let token = "";
let chat = "";

/** @param {string} path @param {unknown} [body] */
async function request(path, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const post = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, { headers, ...post });
  if (response.status === 409) throw new Error("This has already been decided.");
  if (!response.ok) throw new Error(`The service answered ${response.status}.`);
  return response;
}

/** Text only ever goes into the page as text. @param {string} tag @param {string} className @param {(string | Node)[]} children */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className, dir: "auto" });
  made.append(...children);
  return made;
}

/** @param {ToolCall} call */
function approval(call) {
  const { order_id, amount_cents } = JSON.parse(call.arguments);
  const buttons = [true, false].map((approve) => {
    const button = element("button", approve ? "primary" : "", approve ? "Approve" : "Deny");
    button.addEventListener("click", () => act(() => follow("decisions", { call, approve })));
    return button;
  });
  const question = `Refund $${(amount_cents / 100).toFixed(2)} for order ${order_id}?`;
  const heading = element("small", "", "Needs your approval");
  return element("section", "approval", heading, element("p", "", question), element("div", "", ...buttons));
}

/** @param {Update} update */
function show(update) {
  const reply = log.querySelector(".text:last-child");
  if (update.kind === "retry") reply?.remove();
  else if (update.kind === "error") error.textContent = update.value;
  else if (update.kind === "pending") log.append(approval(update.value));
  else if (update.kind === "text" && reply) reply.append(update.value);
  else log.append(element("p", update.kind, update.value));
  log.scrollTop = log.scrollHeight;
}

/** Starts a run and shows its events as they come. @param {string} action @param {unknown} body */
async function follow(action, body) {
  const response = await request(`chats/${chat}/${action}`, body);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) show(JSON.parse(line));
  }
}

/** Does one thing with the controls off, then shows what is stored. @param {() => Promise<unknown>} action */
async function act(action) {
  /** @param {unknown} failure */
  const report = (failure) => (error.textContent = failure instanceof Error ? failure.message : "");
  report(null);
  setBusy(true);
  await action().catch(report);
  await showStored().catch(report);
  setBusy(false);
}

/** @param {boolean} busy */
function setBusy(busy) {
  log.ariaBusy = String(busy);
  for (const control of document.querySelectorAll("button, select")) control.toggleAttribute("disabled", busy);
}

async function showStored() {
  /** @type {Update[]} */
  const updates = await (await request(`chats/${chat}`)).json();
  log.replaceChildren();
  updates.forEach(show);
}

async function newChat() {
  chat = await (await request("chats", null)).json();
}

async function signIn() {
  sessionStorage.setItem("customer", customer.value);
  token = await (await request("sessions", customer.value)).json();
  [chat] = await (await request("chats")).json();
  if (!chat) await newChat();
}

document.getElementById("composer")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const prompt = text.value;
  text.value = "";
  show({ kind: "prompt", value: prompt });
  void act(() => follow("messages", prompt));
});
document.getElementById("new")?.addEventListener("click", () => act(newChat));
customer.addEventListener("change", () => act(signIn));
customer.value = sessionStorage.getItem("customer") ?? customer.value;
await act(signIn);
