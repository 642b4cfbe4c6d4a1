"""agent.py PUBLIC STAFF (PGTRAWL | SERVER KEY): an MCP client of a server that is confined to the public site."""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

public, staff, server, *key = sys.argv[1:]


def transport():
    if key:
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {key[0]}"})
        return streamable_http_client(f"{server}/mcp?label=access%3Dpublic", http_client=http)
    command = StdioServerParameters(command=server, args=["mcp", "--label", "access=public"], env=dict(os.environ))
    return stdio_client(command)


async def converse(client):
    async def answer(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.structured_content

    async def refusal(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error, result
        return result.content[0].text

    assert [tool.name for tool in (await client.list_tools()).tools] == ["search", "read", "list"]
    (hit,) = (await answer("search", query="glacier"))["results"]
    assert hit["link"] == f"{public}/tape#restore"
    assert "Old data is on tape" in (await answer("read", url=hit["link"]))["text"]

    parts = [await answer("read", url=f"{public}/long")]
    while parts[-1]["next_offset"]:
        parts.append(await answer("read", url=f"{public}/long", offset=parts[-1]["next_offset"]))
    text = "".join(part["text"] for part in parts)
    assert len(parts) > 1 and len(text) == parts[0]["characters"] and text.count("Paragraph") == 900

    assert [row["title"] for row in (await answer("list"))["results"]] == ["Home", "Long", "Tape"]
    assert not (await answer("list", labels={"access": "staff"}))["results"]
    assert not (await answer("search", query="glacier", labels={"access": "staff"}))["results"]
    hidden = await refusal("read", url=f"{staff}/prices")
    assert hidden.replace("prices", "absent") == await refusal("read", url=f"{staff}/absent")
    assert "from 1 to 50" in await refusal("search", query="glacier", limit=51)
    assert "query" in await refusal("search", q="glacier")


async def main():
    # Clients in use begin with the older handshake, and newer ones without it.
    for mode in ("legacy", "auto"):
        async with Client(transport(), mode=mode) as client:
            await converse(client)


asyncio.run(main())
