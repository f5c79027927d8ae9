"""Small timing files in each format, written for these tests."""

import json

TRITON = "N,Triton (GB/s),Torch (GB/s)\n1024.000000,261.5,261.5\n2048.000000,1334.25,220.125\n"


def table(rows, header="name,size,time_us"):
    return "".join(f"{line}\n" for line in [header, *(",".join(map(str, row)) for row in rows)]).encode()


def nvbench_state(device, kind, mean_s, prefix="nv/cold", **changes):
    values = {"sample_size": 500, "time/gpu/mean": mean_s, "time/gpu/stdev/relative": 0.01}
    summaries = [
        {"tag": f"{prefix}/{tag}", "data": [{"name": "value", "value": str(value)}]}
        for tag, value in values.items()
    ]
    axes = [
        {"name": "T", "type": "string", "value": kind},
        {"name": "Elements", "type": "int64", "value": "64"},
    ]
    return {
        "name": f"Device={device} T={kind} Elements=2^6",
        "device": device,
        "axis_values": axes if kind else None,
        "summaries": summaries if mean_s else None,
        "is_skipped": not mean_s,
    } | changes


def nvbench(*states, gpus=("Acme Q1", "Acme Q2")):
    return json.dumps(
        {
            "meta": {"version": {"nvbench": {"string": "0.1.0"}}},
            "devices": [{"id": number, "name": gpu} for number, gpu in enumerate(gpus)],
            "benchmarks": [{"name": "copy", "states": states}],
        }
    ).encode()


def google_benchmark(*rows, **context):
    benchmarks = [{"name": name, "real_time": time, "time_unit": "us"} | more for name, time, more in rows]
    return json.dumps({"context": context, "benchmarks": benchmarks}, indent=1).encode()
