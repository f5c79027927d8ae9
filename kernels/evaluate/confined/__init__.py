"""What runs in the child processes: the judge, the runner of a candidate or a reference, and the compiler."""
