"""Users' own timings: plain tables, and the files of harnesses and profilers.

`source` turns them into runs. The other modules only read files, and import nothing slow to load,
because `kernelhouse check` uses them and must start quickly.
"""
