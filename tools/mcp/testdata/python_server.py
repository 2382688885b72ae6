"""An MCP server as people write them, for both the first and the second Python SDK.

With a transport as its argument, it serves HTTP on loopback and prints its address.
"""

import importlib
import socket
import sys
from typing import Any

import uvicorn

try:
    sdk = importlib.import_module("mcp.server.mcpserver")
    server = sdk.MCPServer("shop")
except ImportError:
    sdk = importlib.import_module("mcp.server.fastmcp")
    server = sdk.FastMCP("shop")


def order(number: int, tags: list) -> dict[str, Any]:
    """Look up the order after a number."""
    print("looking up", number, flush=True)
    return {"next": number + 1, "tags": tags}


def refund() -> str:
    """Refund the order."""
    return "refunded"


def sign_in() -> str:
    """Sign in, which allows refunds."""
    server.add_tool(refund)
    return "signed in"


def fail() -> str:
    """Fail."""
    raise ValueError("the shop is shut")


for tool in (order, sign_in, fail):
    server.add_tool(tool)

if len(sys.argv) == 1:
    print("Starting the shop...", flush=True)
    server.run()
else:
    app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
