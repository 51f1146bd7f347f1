"""Drives the real pytest-agentcontract: `rewrite FROM TO`, or `check CONTRACT FOLDER`."""

import sys
import time
from pathlib import Path

from agentcontract.assertions.engine import AssertionEngine
from agentcontract.config import AgentContractConfig
from agentcontract.serialization import load_run, save_run

command, first, second = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
if command == "rewrite":
    save_run(load_run(first), second)
else:
    began = time.perf_counter()
    config, engine = AgentContractConfig.from_file(first), AssertionEngine()
    passed = sum(engine.check(load_run(path), config.default_assertions, config.policies).passed for path in second.glob("*.agentrun.json"))
    print(passed, time.perf_counter() - began)
