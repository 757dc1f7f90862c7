"""browser-use with its own agent loop."""

import asyncio
import sys

from browser_use import Agent, Browser, ChatOpenAI


async def main() -> None:
    agent = Agent(
        task=sys.argv[2],
        llm=ChatOpenAI(model="gpt-4.1-mini"),
        browser=Browser(headless=True, viewport={"width": 1280, "height": 720}),
        initial_actions=[{"navigate": {"url": sys.argv[1]}}],
        use_vision=False,
        use_judge=False,
    )
    history = await agent.run(max_steps=20)
    print(*filter(None, history.errors()), sep="\n")


asyncio.run(main())
