"""JSON APIs as inputs."""
