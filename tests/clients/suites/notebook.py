"""Usage: notebook.py CELL... Runs them in the kernel named ctxsan; prints each one's output, in JSON.

A cell that prints "interrupt me" is interrupted.
"""

import json
import sys

from jupyter_client import KernelManager

manager = KernelManager(kernel_name="ctxsan", transport="ipc")
manager.start_kernel()
client = manager.client()
outputs = []


def keep(message):
    text = message["content"].get("text") or message["content"].get("ename") or ""
    outputs[-1] += text
    if "interrupt me" in text:
        manager.interrupt_kernel()


try:
    client.start_channels()
    client.wait_for_ready(60)
    for cell in sys.argv[1:]:
        outputs.append("")
        client.execute_interactive(cell, output_hook=keep, timeout=60, stop_on_error=False)
finally:
    client.stop_channels()
    manager.shutdown_kernel()
print(json.dumps(outputs))
