"""Recordings from instruments."""
