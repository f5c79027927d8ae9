"""Users' own timings over their commits."""
