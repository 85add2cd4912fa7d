"""A server made with the official Python SDK, for our client to call over stdio."""

from mcp.server import MCPServer
from pydantic import BaseModel

server = MCPServer("python-peer")


class Point(BaseModel):
    x: int
    y: int


@server.tool(name="geometry.mirror")
def mirror(point: Point, label: str | None = None) -> Point:
    """Swap a point's coordinates."""
    return Point(x=point.y, y=point.x)


@server.tool()
def greet(name: str) -> str:
    """Greet somebody."""
    return f"Hello, {name}"


server.run()
