"""Small result files of `kernelhouse evaluate`."""

import hashlib

from made_up_reruns import GPU

MARKER = "PRIVATE_KERNEL_TEXT"


def candidate(problem_id, outcome, name="model", sample_id=0, level=1, **changes):
    """`outcome` is a correct candidate's speed-up over its 8 ms reference, or else its verdict."""
    source = f"class ModelNew:\n\tpass  # {MARKER} {name} {problem_id} {sample_id}\n"
    record = {
        "file": f"{name}/level_{level}_problem_{problem_id}_sample_{sample_id}_kernel.py",
        "name": name,
        "level": level,
        "problem_id": problem_id,
        "sample_id": sample_id,
        "code_digest": f"code-{level}-{problem_id}",
        "reference_ns": 8_000_000,
        "flags": [],
        "source": source,
        "source_digest": f"sha256:{hashlib.sha256(source.encode()).hexdigest()}",
    }
    if isinstance(outcome, str):
        return record | {"verdict": outcome, "reason": f"it is {outcome}"} | changes
    time_ns = round(8e6 / outcome)
    timed = {"time_ns": time_ns, "samples_ns": [time_ns + step for step in range(-3, 4)]}
    speedup = {"speedup": outcome, "speedup_interval": [0.9 * outcome, 1.1 * outcome]}
    return record | {"verdict": "correct", "reason": None} | timed | speedup | changes


def claim(correct, time_ms=None, hardware=GPU):
    return {
        "compiled": True,
        "correct": correct,
        "time_ns": time_ms and time_ms * 10**6,
        "hardware": hardware,
    }


def judged(*results, **changes):
    problems = {(r["level"], r["problem_id"], r["code_digest"]) for r in results}
    campaign = {
        "id": "first",
        "host": "lab",
        "cpu": "Some CPU",
        "gpu": GPU,
        "device": "cuda",
        "precision": "fp32",
        "atol": 1e-4,
        "rtol": 1e-4,
        "torch": "2.11.0",
        "sandbox": True,
        "started_at": "2026-09-01T10:00:00+00:00",
        "complete": True,
        "method": {"timer": "context_events", "warmups": 3, "flush_bytes": 2**28},
        "environment": {"cuda": {"driver": "580.1"}},
        "problems": [
            {"level": level, "problem_id": id, "code_digest": code, "file_name": f"{id or 'my'}_op.py"}
            for level, id, code in sorted(problems, key=str)
        ],
    }
    head = {"format": "kernelhouse-evaluation", "format_version": 1}
    return head | {"campaign": campaign | changes, "results": list(results)}
