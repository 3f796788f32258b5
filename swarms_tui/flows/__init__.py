"""What each command does: `async def flow(chat, argument)`, named in `keys` and imported on first use.

A flow may raise `SwarmsRoomError` or `OSError`, which the person sees as one line.
"""
