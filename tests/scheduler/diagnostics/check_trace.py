"""Prints each slice of a trace as ROW NAME START END, and fails unless they nest properly."""

import json
import sys
from collections import defaultdict

with open(sys.argv[1], encoding="utf-8") as file:
    events = json.load(file)

names = {}
latest = {}
open_slices = defaultdict(list)
for event in events:
    row = event["pid"], event.get("tid")
    if event["ph"] == "M":
        names[row] = event["args"]["name"]
        continue
    assert event["ts"] >= latest.get(row, 0), event
    latest[row] = event["ts"]
    if event["ph"] == "B":
        open_slices[row].append(event)
    elif event["ph"] == "E":
        begun = open_slices[row].pop()
        print(f"{names[row]!a} {begun['name']!a} {begun['ts']:.0f} {event['ts']:.0f}")
    else:
        print(event["name"])
assert not any(open_slices.values())
