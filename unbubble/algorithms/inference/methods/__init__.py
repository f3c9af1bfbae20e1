"""One attribute model a file, and the solvers that they share."""
