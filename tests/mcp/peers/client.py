"""Calls our servers with the official Python client. Arguments: CRM_PROGRAM CRM_URL FIXTURE_URL."""

import asyncio
import json
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, ElicitResult, TextContent

ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


def text(result: CallToolResult) -> str:
    [block] = result.content
    assert isinstance(block, TextContent)
    return block.text


async def check_crm(server: StdioServerParameters | str, mode: str) -> None:
    async with Client(server, mode=mode) as client:
        assert client.protocol_version == ERAS[mode]
        search, deals = (await client.list_tools()).tools
        assert (search.name, deals.name) == ("search_customers", "list_open_deals")
        assert search.annotations and search.annotations.read_only_hint
        assert search.input_schema["properties"]["limit"]["maximum"] == 20

        [customer] = json.loads(text(await client.call_tool(search.name, {"query": "ביוטק"})))
        assert customer["name"] == "BioTech IL"
        result = await client.call_tool(deals.name, {"customer_id": customer["id"]})
        assert [deal["value_usd"] for deal in json.loads(text(result))] == [120000, 45000]
        assert result.structured_content == (json.loads(text(result)) if mode == "auto" else None)

        refused = await client.call_tool(search.name, {"query": "a", "limit": 99})
        assert refused.is_error and "limit" in text(refused)


async def check_approval(url: str, mode: str, approve: bool) -> None:
    async def answer(context: Any, params: Any) -> ElicitResult:
        assert "test_confirm" in params.message
        return ElicitResult(action="accept", content={"approve": approve})

    async with Client(url, mode=mode, elicitation_callback=answer) as client:
        result = await client.call_tool("test_confirm")
        if approve:
            assert result.structured_content == {"cents": 5, "note": None}
        else:
            assert result.is_error and "did not approve" in text(result)


async def main(program: str, crm_url: str, fixture_url: str) -> None:
    for mode, version in ERAS.items():
        await check_crm(StdioServerParameters(command=program, args=["mcp"]), mode)
        await check_crm(crm_url, mode)
        await check_approval(fixture_url, mode, True)
        await check_approval(fixture_url, mode, False)
        print(f"python {version}: stdio, HTTP and approval passed")


asyncio.run(asyncio.wait_for(main(*sys.argv[1:]), timeout=120))
