"""Pairing rows and measuring them. Nothing here knows a threshold."""
