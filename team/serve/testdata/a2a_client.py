"""Runs a served team through an approval with the official A2A client: URL TOKEN."""

import asyncio
import sys
import uuid

import httpx
from a2a.client import Client, ClientConfig, create_client
from a2a.types import GetTaskRequest, Message, Part, Role, SendMessageRequest, TaskState


async def send(client: Client, text: str, task_id: str = "") -> str:
    """Prints the updates that follow a message, and returns its task's id."""
    message = Message(message_id=str(uuid.uuid4()), role=Role.ROLE_USER, task_id=task_id, parts=[Part(text=text)])
    async for event in client.send_message(SendMessageRequest(message=message)):
        if event.HasField("task"):
            task_id = event.task.id
        elif event.HasField("artifact_update"):
            print("answer", event.artifact_update.artifact.parts[0].text)
        else:
            status = event.status_update.status
            print(TaskState.Name(status.state), *(part.text for part in status.message.parts))
    return task_id


async def main(url: str, token: str) -> None:
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False) as web:
        client = await create_client(url, ClientConfig(httpx_client=web))
        task_id = await send(client, "refund order-7")
        await send(client, "approve", task_id)
        task = await client.get_task(GetTaskRequest(id=task_id))
        print("stored", TaskState.Name(task.status.state))


asyncio.run(main(*sys.argv[1:]))
