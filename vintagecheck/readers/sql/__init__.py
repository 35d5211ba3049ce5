"""Databases as inputs."""
