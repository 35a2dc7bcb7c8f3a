"""A Run compiled into a graph of steps, each keyed by its inputs."""
