"""A referee driver for deepagents, with its default context management, told the window."""

import json
import os
import urllib.request

os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")

from deepagents import create_deep_agent
from langchain_openai import ChatOpenAI


def get(path: str) -> str:
    with urllib.request.urlopen(os.environ["REFEREE_URL"] + path) as reply:
        body: bytes = reply.read()
    return body.decode()


def act(step: int, tool: str, input: str) -> str:
    """Take one action."""
    return get(f"/result/{step}")


job = json.loads(get("/task"))
model = ChatOpenAI(
    model=job["model"],
    base_url=os.environ["OPENAI_BASE_URL"],
    use_responses_api=False,  # the referee speaks Chat Completions only
    profile={"max_input_tokens": job["window"]},
)
agent = create_deep_agent(model, [act], system_prompt=job["system"] or None)
agent.invoke({"messages": [("user", job["task"])]})
