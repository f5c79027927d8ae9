"""The script's tables, each a query in `sql/`, and the limits that keep the page small."""

# The most rows of each query. Each is ordered so that what a limit drops matters least.
LIMITS = {
    "groups": 8_000,
    "runs": 20_000,
    "records": 10_000,
    "cg_speedups": 3_000,
    "compile_speedups": 5_000,
    "evaluations": 50,
    "evaluated_kernels": 5_000,
    "replications": 5_000,
    "audited_problems": 2_000,
    "standings": 5_000,
    "entries": 20_000,
    "timings": 10_000,
    "notes": 1_000,
}
