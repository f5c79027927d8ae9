"""Users' own timings: a plain table, nvbench, Google Benchmark and Triton's CSV.

`source` turns them into runs. The other modules only read files, and import nothing slow to load,
because `kernelhouse check` uses them and must start quickly.
"""
