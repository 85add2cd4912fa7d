// Calls our servers with the official TypeScript client. Arguments: CRM_PROGRAM CRM_URL FIXTURE_URL.

import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { CallToolResult, Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const ERAS = { legacy: "2025-11-25", auto: "2026-07-28" };
type Mode = keyof typeof ERAS;

function text({ content: [block] }: CallToolResult): string {
  assert(block.type === "text");
  return block.text;
}

function newClient(mode: Mode): Client {
  const options = { versionNegotiation: { mode }, capabilities: { elicitation: {} } };
  return new Client({ name: "peer", version: "0" }, options);
}

async function checkCrm(transport: Transport, mode: Mode): Promise<void> {
  const client = newClient(mode);
  await client.connect(transport);
  assert.equal(client.getNegotiatedProtocolVersion(), ERAS[mode]);
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map((tool) => [tool.name, tool.annotations?.readOnlyHint]),
    [["search_customers", true], ["list_open_deals", true]],
  );

  const found = await client.callTool({ name: "search_customers", arguments: { query: "پارس" } });
  const [{ id, name }] = JSON.parse(text(found));
  assert.equal(name, "Pars Software");
  const deals = await client.callTool({ name: "list_open_deals", arguments: { customer_id: id } });
  assert.equal(JSON.parse(text(deals))[0].title, "پشتیبانی سالانه");
  assert.deepEqual(deals.structuredContent, mode === "auto" ? JSON.parse(text(deals)) : undefined);

  const failed = await client.callTool({ name: "list_open_deals", arguments: { customer_id: 1 } });
  assert(failed.isError && text(failed).startsWith("no customer has id 1"));
  await client.close();
}

async function checkApproval(url: URL, mode: Mode, approve: boolean): Promise<void> {
  const client = newClient(mode);
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { approve } }));
  await client.connect(new StreamableHTTPClientTransport(url));
  // The client checks results only against the schemas that it has listed.
  await client.listTools();
  const result = await client.callTool({ name: "test_confirm" });
  if (approve) {
    assert.deepEqual(result.structuredContent, { cents: 5, note: null });
  } else {
    assert(result.isError && text(result).includes("did not approve"));
  }
  await client.close();
}

const [command, crmUrl, fixtureUrl] = process.argv.slice(2);
for (const mode of ["legacy", "auto"] as const) {
  await checkCrm(new StdioClientTransport({ command, args: ["mcp"] }), mode);
  await checkCrm(new StreamableHTTPClientTransport(new URL(crmUrl)), mode);
  await checkApproval(new URL(fixtureUrl), mode, true);
  await checkApproval(new URL(fixtureUrl), mode, false);
  console.log(`typescript ${ERAS[mode]}: stdio, HTTP and approval passed`);
}
