"""A referee driver for strands-agents, told the window.

Argument: "auto" (the documented preset; the default here), "default" (a bare Agent: a sliding window),
or a comma-separated list of strategy presets.
"""

import json
import os
import sys
import urllib.request
from typing import Any

os.environ.update(OTEL_SDK_DISABLED="true", DO_NOT_TRACK="true")

from strands import Agent, tool
from strands.models.openai import OpenAIModel


def get(path: str) -> str:
    with urllib.request.urlopen(os.environ["REFEREE_URL"] + path) as reply:
        body: bytes = reply.read()
    return body.decode()


@tool
def act(step: int, tool: str, input: str) -> str:
    """Take one action."""
    return get(f"/result/{step}")


def manager(mode: str) -> Any:
    if mode == "default":
        return None
    return mode if mode == "auto" else {"strategies": mode.split(",")}


job = json.loads(get("/task"))
sys.setrecursionlimit(1000 + 10 * job["steps"])  # its loop recurses once a step: this is the step limit
model = OpenAIModel(
    client_args={"base_url": os.environ["OPENAI_BASE_URL"]},
    model_id=job["model"],
    context_window_limit=job["window"],
)
agent = Agent(
    model=model,
    tools=[act],
    system_prompt=job["system"] or None,
    context_manager=manager(sys.argv[1] if len(sys.argv) > 1 else "auto"),
    callback_handler=None,
)
agent(job["task"])
