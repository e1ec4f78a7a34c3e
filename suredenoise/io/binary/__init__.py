"""Byte streams and containers that several formats share."""
