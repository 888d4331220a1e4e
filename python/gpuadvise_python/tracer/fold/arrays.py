"""The declared arrays: what flows from line to line, which decides the copies of any placement."""

from __future__ import annotations

import math

from ..calls import ITEM_BYTES
from .names import Names
from .steps import Json, Step

MOST_ALIKE = 3  # arrays with the same writers and readers; more are declared as one


class Flows:
    """A record's flows, some of which turn out to be one array."""

    def __init__(self, flows: list[Json]) -> None:
        self.flows = [dict(flow) for flow in flows]
        self.leaders = list(range(len(flows)))

    def leader(self, flow: int) -> int:
        while self.leaders[flow] != flow:
            self.leaders[flow] = flow = self.leaders[self.leaders[flow]]
        return flow

    def __getitem__(self, flow: int) -> Json:
        return self.flows[self.leader(flow)]

    def join(self, kept: int, other: int, add_results: bool) -> None:
        if self.leader(kept) != self.leader(other):
            returned = self[kept]["returned"], self[other]["returned"]
            self[kept]["returned"] = sum(returned) if add_results else max(returned)
            self.leaders[self.leader(other)] = self.leader(kept)


def bytes_of(flow: Json) -> float:
    return ITEM_BYTES.get(flow["dtype"], 1) * math.prod(shape_of(flow))


def shape_of(flow: Json) -> list[int]:
    """Many buffers that all go in or out are declared as a stack."""
    count = max(1, flow["buffers"] if flow["is_input"] else flow["returned"])
    stack = [count] if count > 1 and not flow["nonzeros"] else []
    return stack + [max(1, size) for size in flow["shape"]]


def carry_round_loops(steps: list[Step], flows: Flows) -> None:
    """An array that is read before the line that writes it would pass for an input.

    It is the last trip's version of what the same operand read on the first, so the two become
    one. Where they differ in type, the read is kept only if it makes a copy.
    """
    first_writer: dict[int, Step] = {}
    for step in steps:
        for flow in step.writes:
            first_writer.setdefault(flows.leader(flow), step)
    written: set[int] = set()
    for step in steps:
        early = [
            (position, flow)
            for position, flow in step.reads
            if flows[flow]["is_input"] or flows.leader(flow) in written
        ]
        reads = list(early)
        for position, flow in step.reads:
            if flows[flow]["is_input"] or flows.leader(flow) in written:
                continue
            kind = flows[flow]["dtype"], flows[flow]["shape"]
            alike = [
                f
                for at, f in early
                if at == position and (flows[f]["dtype"], flows[f]["shape"]) == kind
            ]
            if alike:
                flows.join(alike[0], flow, add_results=False)
            elif first_writer.get(flows.leader(flow), step).host != step.host:
                reads.append((position, flow))
        step.reads = reads
        written.update(flows.leader(flow) for flow in step.writes)


def connect(steps: list[Step], record: Json, same: list[tuple[int, int]]) -> dict[int, Json]:
    """Leaves each step reading and writing only arrays that can need a copy, and gives those."""
    flows = Flows(record["flows"])
    for kept, other in same:
        flows.join(kept, other, add_results=True)
    carry_round_loops(steps, flows)

    users: dict[int, tuple[dict[Step, None], dict[Step, None]]] = {}
    for step in steps:
        for side, touched in enumerate(([flow for _, flow in step.reads], step.writes)):
            for flow in touched:
                users.setdefault(flows.leader(flow), ({}, {}))[side][step] = None
    alike: dict[object, list[int]] = {}
    for flow, (readers, writers) in users.items():
        every, facts = {*readers, *writers}, flows[flow]
        travels = facts["is_input"] or facts["returned"] or (readers and len(every) > 1)
        if travels and not all(step.host for step in every):
            role = (facts["is_input"], bool(facts["returned"]), facts["nonzeros"] and flow)
            alike.setdefault((tuple(readers), tuple(writers), role), []).append(flow)

    arrays: dict[int, Json] = {}
    for group in alike.values():
        if len(group) > MOST_ALIKE:
            first = max((flows[flow] for flow in group), key=bytes_of)
            items = sum(bytes_of(flows[flow]) for flow in group) / ITEM_BYTES.get(first["dtype"], 1)
            whole = {
                "shape": [math.ceil(items)],
                "buffers": 1,
                "returned": min(1, first["returned"]),
            }
            arrays[group[0]] = first | whole
        else:
            arrays.update({flow: flows[flow] for flow in group})
    for step in steps:
        reads = dict.fromkeys(flows.leader(flow) for _, flow in step.reads)
        step.reads = [(0, flow) for flow in reads if flow in arrays]
        step.writes = [f for f in dict.fromkeys(map(flows.leader, step.writes)) if f in arrays]
    return arrays


def name_arrays(steps: list[Step], arrays: dict[int, Json], names: Names) -> dict[int, str]:
    """After the program's variables, in the order of their first use."""
    named: dict[int, str] = {}
    for step in steps:
        for flow in [flow for _, flow in step.reads] + step.writes:
            if flow not in named:
                if arrays[flow]["is_input"]:
                    wanted = arrays[flow]["name"] or "input"
                else:
                    writer = next((s for s in steps if flow in s.writes), step)
                    wanted = writer.line["makes"].strip("_") or f"line_{writer.line['number']}"
                named[flow] = names.fresh(wanted)
    return named


def array_json(flow: Json) -> Json | list[int]:
    if flow["nonzeros"]:
        pattern = "banded" if flow["banded"] else "random"
        shape = [1, *shape_of(flow)][-2:]
        return {
            "shape": shape,
            "dtype": flow["dtype"],
            "nonzeros": flow["nonzeros"],
            "pattern": pattern,
        }
    if flow["dtype"] == "fp64":
        return shape_of(flow)
    return {"shape": shape_of(flow), "dtype": flow["dtype"]}
