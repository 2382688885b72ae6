"""Summarise `go test -json` from stdin, and fail if any test failed or was skipped.

The one excuse is a test that needs the recordings in ../shared where that folder
is absent. Its reason for skipping must have the word "shared".
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path


def main() -> int:
    have_recordings = Path("../shared").is_dir()
    output: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    counts: Counter[str] = Counter()
    ok = True
    for line in sys.stdin:
        event = json.loads(line)
        action, package, test = event["Action"], event.get("Package", ""), event.get("Test", "")
        if action == "build-output":
            print(event["Output"], end="")
        elif action == "output":
            output[package, test].append(event["Output"])
        elif action in ("pass", "fail", "skip"):
            lines = output.pop((package, test), [])
            if not test:
                # A panic or a timeout leaves tests that never ended.
                for unfinished in [key for key in output if key[0] == package]:
                    print("".join(output.pop(unfinished)), end="")
                print("".join(lines if action == "fail" else lines[-1:]), end="", flush=True)
                ok &= action != "fail"
                continue
            counts[action] += 1
            excused = action == "skip" and not have_recordings and "shared" in "".join(lines)
            if action != "pass" and not excused:
                print("".join(lines), end="")
                ok = False

    print(f"{counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped")
    return 0 if ok and counts["pass"] else 1


if __name__ == "__main__":
    sys.exit(main())
