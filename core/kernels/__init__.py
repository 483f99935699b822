"""What every compiled kernel stands on: the compiler, vector operations and cached tables."""
