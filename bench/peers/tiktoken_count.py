"""Counts a file's tokens with OpenAI's tiktoken, and prints the benchmark's report."""

import json
import sys
import time
from pathlib import Path

import tiktoken


def main() -> None:
    text = Path(sys.argv[1]).read_bytes().decode()
    encoding = tiktoken.get_encoding("o200k_base")
    encoding.encode_ordinary("Load the vocabulary.")

    before = time.process_time_ns()
    tokens = len(encoding.encode_ordinary(text))
    after = time.process_time_ns()
    json.dump({"CPU": after - before, "TotalCPU": after, "Tokens": tokens}, sys.stdout)


if __name__ == "__main__":
    main()
