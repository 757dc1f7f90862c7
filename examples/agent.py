"""A small browser agent on Playwright. It knows nothing of tabstep.

    pip install playwright openai
    tabstep exec -- python agent.py URL "TASK"

It needs OPENAI_API_KEY, and takes MODEL and OPENAI_BASE_URL if they are set.
"""

import json
import os
import sys

from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam
from playwright.sync_api import Error, Page, sync_playwright

RULES = """You use a web page for this task: {}
Answer with one JSON object: {{"reason", "action", "role", "name", "value"}}.
The action is click, type, select or done. Role and name say which element."""


def ask(client: OpenAI, messages: list[ChatCompletionMessageParam]) -> str:
    stream = client.chat.completions.create(
        model=os.environ.get("MODEL", "gpt-5-mini"),
        messages=messages,
        response_format={"type": "json_object"},
        stream=True,
        stream_options={"include_usage": True},
    )
    return "".join(c.delta.content or "" for part in stream for c in part.choices)


def act(page: Page, move: dict[str, str]) -> str:
    element = page.locator(
        f"role={move['role']}[name={json.dumps(move['name'])}]"
    ).first
    try:
        if move["action"] == "type":
            element.fill(move["value"])
        elif move["action"] == "select":
            element.select_option(move["value"])
        else:
            element.click()
        page.wait_for_load_state()
    except Error as error:
        return str(error).splitlines()[0]
    return "ok"


def main(url: str, task: str) -> None:
    client = OpenAI()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch().new_page()
        page.goto(url)
        history: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": RULES.format(task)}
        ]
        for _ in range(30):
            view = page.locator("body").aria_snapshot()
            reply = ask(client, [*history, {"role": "user", "content": view}])
            move = json.loads(reply)
            if move["action"] == "done":
                print(move["value"])
                return
            result = act(page, move)
            print(f"{move['action']} {move['name']}: {result}")
            history.append({"role": "assistant", "content": reply})
            history.append({"role": "user", "content": result})


if __name__ == "__main__":
    main(*sys.argv[1:3])
