"""Runs a served team through an approval with the official MCP client: URL TOKEN MODE."""

import asyncio
import sys

import httpx2
from mcp import types
from mcp.client.client import Client
from mcp.client.streamable_http import streamable_http_client


async def approve(_context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    print("asked", params.message)
    return types.ElicitResult(action="accept", content={"approve": True})


async def show(_progress: float, _total: float | None, message: str | None) -> None:
    print("progress", message)


async def main(url: str, token: str, mode: str) -> None:
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False) as web:
        transport = streamable_http_client(f"{url}/mcp", http_client=web)
        async with Client(transport, mode=mode, elicitation_callback=approve) as client:
            print("protocol", client.protocol_version)
            for tool in (await client.list_tools()).tools:
                print("tool", tool.name)
            result = await client.call_tool("ask_shop", {"task": "refund order-7"}, progress_callback=show)
            print("error" if result.is_error else "answer", result.content[0].text)


asyncio.run(main(*sys.argv[1:]))
